import contextlib
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest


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
