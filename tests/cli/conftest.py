import contextlib

import pytest

from pyro_embedalign.cli import app, main
from pyro_embedalign.text import sample

COMMAND_NAMES = [name for name in app if not name.startswith("-")]


def flags_of(command):
    arguments = app[command].assemble_argument_collection(default_parameter=app.default_parameter)
    return {name for argument in arguments for name in argument.names if name.startswith("-")}


@pytest.fixture
def embedalign(capsys):
    """Runs the command in this process, and returns its status, its output's lines and its messages."""

    def run(*arguments):
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        output, messages = capsys.readouterr()
        return status, output.splitlines(), messages

    return run


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """300 synthetic pairs, under a name that Hydra's grammar would refuse."""
    path = tmp_path_factory.mktemp("corpus") / "my corpus, é #1=a.txt"
    path.write_text("".join(f"{' '.join(p.l1)} ||| {' '.join(p.l2)}\n" for p in sample.generate(300, 0)))
    return path


@pytest.fixture
def files(tmp_path):
    """Writes files by name, in a folder that is the current one."""

    def write(**contents):
        for name, content in contents.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    with contextlib.chdir(tmp_path):
        yield write
