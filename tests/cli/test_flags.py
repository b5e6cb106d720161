"""How the command line is parsed, and what --help prints."""

import re
import shlex
import subprocess
import sys

import pytest

from pyro_embedalign import __version__
from pyro_embedalign.cli import app
from tests.cli.conftest import COMMAND_NAMES, flags_of


def parsed(line):
    return app.parse_args(shlex.split(line))[1].arguments


def test_the_version_is_the_packages(embedalign):
    assert embedalign("--version") == (0, [__version__], "")


@pytest.mark.parametrize("command", COMMAND_NAMES)
def test_help_is_plain_text_that_lists_every_flag(command, embedalign):
    status, lines, messages = embedalign(command, "--help")
    page = "\n".join(lines)
    assert (status, messages) == (0, "") and page.isascii() and "\x1b" not in page
    listed = {word for line in lines if line.startswith("  -") for word in re.split("[ ,]", line.split("  ")[1])}
    assert flags_of(command) <= listed


@pytest.mark.parametrize("arguments", ["--help", "--version", "align --help", "embed --help", "evaluate --help"])
def test_help_does_not_import_torch(arguments):
    script = (
        f"import sys; from pyro_embedalign.cli import main; main({arguments.split()}); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("False\n")


@pytest.mark.parametrize("line", ["-i -", "-i-", "--input=-", "-i other -i -", "-dov -i -", "-d -o -v -qi -"])
def test_a_flag_has_the_usual_forms(line):
    assert parsed(f"align {line}")["text"].input == "-"


def test_values_stay_text():
    flags = parsed("""align -i null --fields '[1]' none --encoder no --set '["a"]' --set=b=c""")
    assert (flags["text"].input, flags["text"].fields) == ("null", ("[1]", "none"))
    assert (flags["model"].encoder_name, flags["model"].set) == ("no", ('["a"]', "b=c"))


def test_a_sentence_may_start_with_a_hyphen():
    assert parsed("substitute --model m --position 1 '- yes , sir'")["sentence"] == "- yes , sir"


def test_flags_may_stand_between_tasks():
    assert parsed("evaluate lst --model a wordsim --model b") == {"tasks": ("lst", "wordsim"), "model": ["a", "b"]}


@pytest.mark.parametrize(
    "line, cause",
    [
        ("", "give a command"),
        ("algin", 'Unknown command "algin"'),
        ("align --inp text", "--input? (see embedalign align --help)"),
        ("align -i text --no-raw", "--no-raw"),
        ("align -i text --method '[bold]x[/]'", "[bold]x[/]"),
        ("align -i text --seed 1.5", "'1.5' is not an integer"),
        ("align -i text --fields en", "--fields"),
        ("align -i text -r --method union", "choose one of -r and --method union"),
        ("project labels -t text --columns 1 2.5", "2.5"),
        ("project -t text", "LABELS"),
        ("score gold", "LINKS"),
        ("embed -i text -o out", "--model"),
        ("embed --model m -i text -o out --types --sentences", "choose one of"),
        ("evaluate --model m", "TASKS"),
    ],
)
def test_a_mistake_gets_one_plain_line(line, cause, embedalign):
    status, lines, messages = embedalign(*shlex.split(line))
    assert (status, lines) == (2, [])
    assert messages.startswith("error: ") and cause in messages and messages.count("\n") == 1
