import contextlib
import os
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from pyro_embedalign import Review, load
from pyro_embedalign.text import sample
from pyro_embedalign.tools.review import server
from tests.cli.conftest import embedalign, files  # noqa: F401

SAMPLE = sample.generate(30, 0)
PAIRS = [(pair.l1, pair.l2) for pair in SAMPLE]


@pytest.fixture(scope="session")
def aligner(model):
    return load(model, "cpu")


@pytest.fixture
def review(aligner, tmp_path):
    with Review(aligner, PAIRS, tmp_path / "gold") as review:
        yield review


@pytest.fixture
def run_review(embedalign, monkeypatch):  # noqa: F811
    """Runs the command in this process. `visit` is given its `Background` and a client, and its result is returned."""

    def run(visit, *flags):
        results = []

        def serve(background, listener, announce):
            results.append(visit(background, server.create_app(background).test_client()))

        monkeypatch.setattr(server, "serve", serve)
        monkeypatch.setattr(os, "_exit", sys.exit)
        status, _, messages = embedalign("review", *flags)
        assert status == 0, messages
        return results[0]

    return run


class Server:
    """`embedalign review` in a process of its own."""

    def __init__(self, text: Path, gold: Path, flags: tuple[str, ...]) -> None:
        self.text, self.gold, self.flags, self.port = text, gold, flags, 0

    def start(self) -> None:
        """On the same port as before, if it has run before."""
        flags = f"--input={self.text}", f"--gold={self.gold}", f"--port={self.port}", *self.flags
        command = [sys.executable, "-m", "pyro_embedalign.cli", "review", *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        assert self.address, "the server did not start"
        self.port = urlsplit(self.address).port

    def start_on_another_port(self) -> None:
        """To a browser that is another origin, with none of the storage of the first."""
        with socket.create_server(("127.0.0.1", self.port)):
            self.port = 0
            self.start()

    def kill(self) -> None:
        """As `kill -9` does."""
        self.process.kill()
        self.process.communicate()

    def line(self, number: int) -> set[str]:
        """The links on disk. Lines count from 1, as on the page."""
        return set(self.gold.read_text().splitlines()[number - 1].split())


@pytest.fixture(scope="module")
def start_server(tmp_path_factory):
    """Starts a review of the given lines, which lasts until the module's tests are over."""
    with contextlib.ExitStack() as running:

        def start(lines: list[str], *flags: str) -> Server:
            folder = tmp_path_factory.mktemp("review")
            (folder / "text").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            server = Server(folder / "text", folder / "gold", flags)
            running.callback(server.kill)
            server.start()
            return server

        yield start
