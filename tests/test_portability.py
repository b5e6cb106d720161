"""A run without what Windows lacks, and with its stricter rules. This is an imitation, on whatever system runs it."""

import os
import subprocess
import sys

import pytest

from pyro_embedalign import load
from tests.test_isolation import PAIRS, TINY, trained

# As sitecustomize, so that the second process has it too. Libraries have their own code for Windows, and come first.
LIKE_WINDOWS = """
import os, signal, subprocess, sys
import numba, pyro, torch

for name in "fork", "register_at_fork", "sched_getaffinity", "setsid", "setpgid", "killpg", "pread", "getuid":
    vars(os).pop(name, None)
for name in "SIGHUP", "SIGKILL", "SIGPIPE", "SIGALRM", "pthread_sigmask", "setitimer":
    vars(signal).pop(name, None)
sys.modules["fcntl"] = sys.modules["resource"] = None

def refuse(event, arguments):
    if event == "os.rename" and os.path.isdir(arguments[1]):
        raise PermissionError("Windows renames onto no folder")

def fsync(descriptor, real=os.fsync):
    os.write(descriptor, b"")  # it must be open for writing
    real(descriptor)

class Popen(subprocess.Popen):
    def __init__(self, *arguments, **options):
        assert not options.keys() & {"pass_fds", "process_group", "preexec_fn", "start_new_session"}
        super().__init__(*arguments, **options)

    def kill(self):
        self.send_signal(9)

sys.addaudithook(refuse)
os.fsync, subprocess.Popen = fsync, Popen

from pyro_embedalign.text import sentences
sentences.MAX_IN_MEMORY = 10
print("imitating", file=sys.stderr)
"""


@pytest.mark.slow
def test_two_processes_train_on_text_on_disk_and_save_into_an_empty_folder(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(LIKE_WINDOWS)
    (tmp_path / "text").write_text("".join(f"{' '.join(x)} ||| {' '.join(y)}\n" for x, y in PAIRS))
    (tmp_path / "model").mkdir()
    settings = [f"--set={setting}" for setting in [*TINY, "trainer.processes=2"]]
    command = [sys.executable, "-m", "pyro_embedalign.cli", "align", "-q", "--device=cpu", "--threads=2", *settings]
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}, "timeout": 400}
    done = subprocess.run([*command, "-i", "text", "--save", "model"], capture_output=True, text=True, **options)
    assert done.returncode == 0 and done.stderr.count("imitating") == 2 and "checkpoint" not in done.stderr, done.stderr
    expected = trained("threads=1").align(PAIRS)
    assert done.stdout.splitlines() == list(map(str, expected)) and load(tmp_path / "model").align(PAIRS) == expected
