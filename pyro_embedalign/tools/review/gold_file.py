"""The reviewed links on disk: a Pharaoh file, and a JSON file beside it. docs/review.md describes both."""

import json
import logging
import os
import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from filelock import FileLock, Timeout

from pyro_embedalign.errors import InputError, require
from pyro_embedalign.hints.known_links import checked_links
from pyro_embedalign.links.files import Gold, format_gold, parse_links
from pyro_embedalign.system.files import atomic_write
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import COMPRESSIONS, STANDARD_INPUT, PathLike, decode_lines
from pyro_embedalign.tools.review.edits_file import EditsFile

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_MAX_RECENT = 200  # how many of the last accepted pairs the JSON file lists


class Conflict(InputError):
    """Saving would overwrite work that the caller has not seen."""


@dataclass(frozen=True)
class Notes:
    """The content of the JSON file: what the Pharaoh format cannot hold. Lines count from 1.

    `no_links` has the reviewed lines that have no links. `recent` has (line, number of corrections), oldest first.
    """

    fingerprint: str
    no_links: list[int] = field(default_factory=list)
    recent: list[tuple[int, int]] = field(default_factory=list)
    format_version: int = FORMAT_VERSION


class GoldFile:
    """The files of a review. It is locked until `close`, so a second review is refused before it reads text."""

    def __init__(self, path: PathLike, encoding: str = "utf-8-sig") -> None:
        self.name, self.path, self.encoding = str(path), Path(path).resolve(), encoding
        is_plain = self.name != STANDARD_INPUT and self.path.suffix.lower() not in COMPRESSIONS
        is_plain &= self.path.is_file() or not self.path.exists()
        require(is_plain, f"{path} must be an ordinary, uncompressed file, since it is rewritten after each pair")
        require(self.path.parent.is_dir(), f"cannot create {path}: there is no folder {self.path.parent}")
        require(os.access(self.path, os.W_OK) or not self.path.exists(), f"cannot write {path}: it is read-only")
        self.notes_path = self._sidecar_path("json")
        self._lock = FileLock(self._sidecar_path("lock"), thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another review has {path} open; use its page, or stop it first") from None
        except OSError as error:
            raise InputError(f"cannot write beside {path}: {error.strerror}") from None

    def read(self, bitext: Bitext) -> None:
        """Sets `pairs`, the links of the reviewed pairs of `bitext`, and creates whichever file is missing."""
        self._on_disk = {path: _read_if_exists(path) for path in (self.path, self.notes_path)}
        self.notes = self._read_notes(replace(bitext, hints=()).fingerprint())
        self._lines = self._read_lines(len(bitext))
        links = [parse_links(line, f"{self.name}, line {k}") if line else None for k, line in enumerate(self._lines, 1)]
        self.pairs = checked_links(links, bitext.l1.lengths, bitext.l2.lengths, self.name, unit="line")
        for line in self.notes.no_links:
            require(1 <= line <= len(bitext), f"{self.notes_path} is damaged: the text has no line {line}")
            self.pairs.setdefault(line - 1, Gold(frozenset(), frozenset()))
        if lost := sorted(line for line, _ in self.notes.recent if line - 1 not in self.pairs):
            log.warning("%s, line %d: reviewed before, but empty now (%d in all)", self.name, lost[0], len(lost))
        self.edits = EditsFile(self._sidecar_path("edits.json"), self.path, bitext, self.notes.fingerprint)
        if self._on_disk[self.path] is None:
            self._write_lines(self._lines)
        if self._on_disk[self.notes_path] is None:
            self._write_notes(self.notes)

    def line(self, k: int) -> str | None:
        """The Pharaoh line of pair k, or None if the pair is not reviewed."""
        return format_gold(self.pairs[k]) if k in self.pairs else None

    def put(self, k: int, gold: Gold | None, corrections: int = 0) -> None:
        """Saves the links of pair k, or with None makes it unreviewed. The change is on disk when this returns."""
        for path, content in self._on_disk.items():
            if _read_if_exists(path) != content:
                raise Conflict(f"another program has changed {path}; start the review again to go on from that")
        pairs = self.pairs.copy()  # other threads may be reading the old one
        recent = [(line, count) for line, count in self.notes.recent if line != k + 1]
        if gold:
            pairs[k] = gold
            recent.append((k + 1, corrections))
        else:
            pairs.pop(k, None)
        no_links = sorted(other + 1 for other, links in pairs.items() if not links.possible)
        notes = replace(self.notes, no_links=no_links, recent=recent[-_MAX_RECENT:])
        lines = self._lines.copy()
        lines[k] = format_gold(gold) if gold else ""
        # A line with links overrules the notes, so in this order a crash leaves the pair either old or new.
        if lines[k]:
            self._write_lines(lines)
            self.pairs = pairs
            self._write_notes(notes)
        else:
            self._write_notes(notes)
            self._write_lines(lines)
            self.pairs = pairs

    def close(self) -> None:
        self._lock.release()

    def _read_notes(self, fingerprint: str) -> Notes:
        if (content := self._on_disk[self.notes_path]) is None:
            return Notes(fingerprint)
        try:
            stored = json.loads(content)
            is_newer = stored["format_version"] > FORMAT_VERSION
            recent = [(int(line), int(count)) for line, count in ([] if is_newer else stored["recent"])]
            notes = None if is_newer else Notes(stored["fingerprint"], list(map(int, stored["no_links"])), recent)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.notes_path} is damaged: {error}") from None
        if not notes:
            raise InputError(f"{self.notes_path} is from a newer version; upgrade pyro-embedalign")
        require(
            self._on_disk[self.path] is not None,
            f"{self.name} is missing, but {self.notes_path} is there; put it back, or remove that to start afresh",
        )
        require(
            notes.fingerprint == fingerprint,
            f"{self.name} was made for another text, or for other tokens of it; give the same text and flags, or "
            f"another --gold. If you are sure that its lines still fit, remove {self.notes_path}",
        )
        return notes

    def _read_lines(self, size: int) -> list[str]:
        """One line for each of `size` pairs. They are kept as text, so that any probabilities are written back."""
        content, lines = self._on_disk[self.path], []
        for number, line in enumerate(decode_lines([content], self.name, self.encoding) if content else (), 1):
            require(line is not None, f"{self.name}, line {number}: too long to be the links of one pair")
            lines.append((line or "").strip())
            require(number <= size or not lines[-1], f"{self.name}, line {number} has links, but the text has {size}")
        last = max((line for line, _ in self.notes.recent if line not in self.notes.no_links), default=0)
        require(
            len(lines) >= last,
            f"{self.name} has been cut short: line {last} was reviewed, but the file has {len(lines)} line(s); "
            f"put it back, or remove {self.notes_path} to go on with what is left",
        )
        return lines[:size] + [""] * (size - len(lines))

    def _write_lines(self, lines: list[str]) -> None:
        self._write(self.path, "\n".join([*lines, ""]).encode(self.encoding.removesuffix("-sig")))
        self._lines = lines

    def _write_notes(self, notes: Notes) -> None:
        self._write(self.notes_path, json.dumps(asdict(notes)).encode() + b"\n")
        self.notes = notes

    def _write(self, path: Path, content: bytes) -> None:
        with atomic_write(path) as scratch:
            scratch.write_bytes(content)
            if path.exists():
                shutil.copymode(path, scratch)
        self._on_disk[path] = content

    def _sidecar_path(self, suffix: str) -> Path:
        return self.path.with_name(f"{self.path.name}.review.{suffix}")


def _read_if_exists(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None
