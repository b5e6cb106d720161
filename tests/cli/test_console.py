import os
import subprocess
import sys


def test_another_files_failure_loses_no_output():
    script = "from pyro_embedalign.cli.console import console\n"
    script += "with console(): print('links'); raise OSError('disk full')"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stdout) == (1, "links\n")
