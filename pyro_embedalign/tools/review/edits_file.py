"""Edits that are not accepted yet, in a file beside the gold file. Only the page uses them."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.links.files import Gold, parse_links
from pyro_embedalign.system.files import atomic_write
from pyro_embedalign.text.bitext import Bitext

FORMAT_VERSION = 1
_LINK = re.compile(r"([0-9]{1,9})[-?~]([0-9]{1,9})")  # sure, possible or suggested
_LINK_IN_STEP = re.compile(r"([0-9]{1,9})[-?~x]([0-9]{1,9})")  # or absent


@dataclass(frozen=True)
class Edits:
    """One tab's version of a pair. Links are Pharaoh, with `i~j` for a suggestion that has not been touched.

    line: counts from 1.
    id, revision: name a run of edits in one tab, and count its changes.
    saved: the pair's line in the gold file when the edits began, or None if it was not reviewed.
    shown, links: before the edits, and after them.
    steps: what Undo puts back, oldest first. `ixj` is a link that was absent.
    """

    line: int
    id: str
    revision: int
    saved: str | None
    shown: str
    links: str
    steps: list[str]

    @property
    def gold(self) -> Gold:
        """What accepting the edits would save."""
        return parse_links(self.links.replace("~", "-"), f"line {self.line}")


def parse_edits(fields: Any, text: Bitext) -> Edits:
    """Checks JSON from the page or from the file."""
    try:
        edits = Edits(**fields)
    except TypeError:
        raise InputError(f"edits must have the fields {', '.join(Edits.__annotations__)}") from None
    require(type(edits.line) is int and type(edits.revision) is int, "line and revision must be numbers")
    require(isinstance(edits.id, str) and isinstance(edits.saved, str | None), "id and saved must be text")
    require(isinstance(edits.steps, list) and all(edits.steps), "steps must be a list of links")
    require(1 <= edits.line <= len(text), f"the text has no line {edits.line}")
    m, n = text.l1.lengths[edits.line - 1], text.l2.lengths[edits.line - 1]
    require(bool(m and n), f"line {edits.line} takes no links")

    def check(links: Any, pattern: re.Pattern[str]) -> None:
        require(isinstance(links, str), f"line {edits.line}: links must be text")
        for link in links.split(" ") if links else ():
            ends = pattern.fullmatch(link)
            fits = ends is not None and int(ends[1]) < m and int(ends[2]) < n
            require(fits, f"line {edits.line}: {link[:20]!r} is not a link between {m} and {n} tokens")

    check(edits.shown, _LINK)
    check(edits.links, _LINK)
    for step in edits.steps:
        check(step, _LINK_IN_STEP)
    return edits


class EditsFile:
    """Exists only while there are edits. Tabs that edit one pair each keep their own version of it."""

    def __init__(self, path: Path, gold_path: Path, text: Bitext, fingerprint: str) -> None:
        self.path, self._gold_path, self._fingerprint = path, gold_path, fingerprint
        self._versions = self._read(text) if path.exists() else []

    def pending(self, reviewed: Mapping[int, Gold]) -> list[Edits]:
        """The versions that differ from what has been accepted, oldest first."""
        return [
            edits
            for edits in self._versions
            if edits.line - 1 not in reviewed or reviewed[edits.line - 1] != edits.gold
        ]

    def put(self, edits: Edits, replaces: tuple[str, int] | None, reviewed: Mapping[int, Gold]) -> None:
        """Stores a version in place of its earlier revisions. One with no change from `shown` only removes them.

        `replaces` is the id and revision that it went on from. A later revision of that one is other work, and stays.
        """
        if any(old.id == edits.id and old.revision > edits.revision for old in self._versions):
            return
        versions = [old for old in self.pending(reviewed) if old.id != edits.id and (old.id, old.revision) != replaces]
        if set(edits.links.split()) != set(edits.shown.split()):
            versions.append(edits)
        self._write(versions)
        self._versions = versions

    def _read(self, text: Bitext) -> list[Edits]:
        way_out = "It has only edits that were not accepted: remove it to go on without them"
        try:
            stored = json.loads(self.path.read_bytes())
            is_newer = stored["format_version"] > FORMAT_VERSION
            if not is_newer and stored["fingerprint"] == self._fingerprint:
                return [parse_edits(fields, text) for fields in stored["edits"]]
        except (InputError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.path} is damaged: {error}. {way_out}") from None
        require(not is_newer, f"{self.path} is from a newer version; upgrade pyro-embedalign")
        raise InputError(f"{self.path} was made for another text, or for other tokens of it. {way_out}")

    def _write(self, versions: list[Edits]) -> None:
        if not versions:
            self.path.unlink(missing_ok=True)
            return
        stored = {
            "fingerprint": self._fingerprint,
            "edits": [asdict(edits) for edits in versions],
            "format_version": FORMAT_VERSION,
        }
        with atomic_write(self.path) as scratch:
            scratch.write_text(json.dumps(stored) + "\n")
            if self._gold_path.exists():
                shutil.copymode(self._gold_path, scratch)  # as private as the links that were accepted
