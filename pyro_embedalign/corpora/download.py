"""Download the Hansards and Europarl corpora into a cache folder, as UTF-8 with one sentence a line."""

import gzip
import re
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, NamedTuple, cast

from xopen import xopen

from pyro_embedalign.errors import InputError
from pyro_embedalign.system.files import atomic_write
from pyro_embedalign.system.progress import Bar

_HANSARDS = "http://web.eecs.umich.edu/~mihalcea/wpt/data"
_EUROPARL = "https://www.statmt.org/europarl/v7"
_TIMEOUT_SECONDS = 5
_RETRIES = 2  # after the first attempt
_CHUNK_BYTES = 1 << 16
_HEADERS = {"Accept-Encoding": "identity"}  # the archives are compressed already
_SUBSET_STEP = 11  # train100k is every 11th pair of Hansards
_WRAPPED = re.compile(r"<s snum=(\d+)> *(.*?) *</s>")


class _Archive(NamedTuple):
    base_url: str
    file_name: str
    convert: Callable[..., None]  # called with the open archive, then a path for each of `files`
    files: list[str]
    sha256: str | None = None  # of the archive as it is served, if known


def can_download(name: str) -> bool:
    """Whether `download` knows `name`, a path relative to the data root."""
    return name in _ARCHIVE_OF


def download(name: str, cache: Path, mirror: str | None = None) -> None:
    """Make `cache / name` exist, along with the other files of its archive.

    `mirror` replaces everything before the archive's file name in the URL.
    """
    if not can_download(name):
        raise InputError(f"There is no download for {name}. {_alternatives(name)}")
    if (cache / name).exists():
        return
    archive = _ARCHIVE_OF[name]
    url = f"{(mirror or archive.base_url).rstrip('/')}/{archive.file_name}"
    try:
        _install(archive, url, cache)
    except (OSError, EOFError, ValueError, tarfile.TarError, zlib.error) as error:
        raise InputError(f"Could not download {url}: {_root_cause(error)}. {_alternatives(name)}") from error


def _alternatives(name: str) -> str:
    return (
        f"Set EMBEDALIGN_DATA to a folder that holds {name}, "
        "use `data=files data.l1=... data.l2=...`, or use `data=sample`."
    )


def _root_cause(error: BaseException) -> str:
    """The innermost error's message, on one line. requests wraps "Connection refused" in three of its own."""
    while cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = cause
    return " ".join(str(error).split()).removesuffix(".")


def _install(archive: _Archive, url: str, cache: Path) -> None:
    """Downloads and converts the archive. Nothing enters the cache until all of its files are ready."""
    cache.mkdir(parents=True, exist_ok=True)
    # Staging inside the cache keeps the renames on one file system.
    with TemporaryDirectory(dir=cache, prefix=".partial-") as staging, TemporaryFile(dir=cache) as unzipped:
        downloaded = _fetch(archive, url, Path(staging))
        # Unzipping it all first checks gzip's CRC, and makes seeking between members cheap.
        with gzip.open(downloaded) as stream:
            shutil.copyfileobj(stream, unzipped)
        downloaded.unlink()
        unzipped.seek(0)
        staged = [Path(staging, Path(name).name) for name in archive.files]
        with tarfile.open(fileobj=unzipped, mode="r:") as tar:
            archive.convert(tar, *staged)
        for path, name in zip(staged, archive.files, strict=True):
            with atomic_write(cache / name) as scratch:
                path.rename(scratch)


def _fetch(archive: _Archive, url: str, folder: Path) -> Path:
    """Downloads the archive into `folder`, with retries. A mirror too must serve the published archive."""
    import pooch  # slow to import, and most runs download nothing

    registry = {archive.file_name: archive.sha256}
    fetcher = pooch.Pooch(folder, "", registry, urls={archive.file_name: url}, retry_if_failed=_RETRIES)
    logger = pooch.get_logger()  # it writes straight to standard error, even under --quiet
    was_disabled, logger.disabled = logger.disabled, True
    try:
        path = fetcher.fetch(archive.file_name, downloader=_attempt_download)
    finally:
        logger.disabled = was_disabled
    return Path(path)


def _attempt_download(url: str, output_file: Any, pooch: Any, *, check_only: bool | None = None) -> None:
    """pooch's HTTP downloader, with a new progress bar for each attempt."""
    from pooch import HTTPDownloader

    options = {"timeout": _TIMEOUT_SECONDS, "hooks": {"response": _keep_compressed}}
    # pooch sets the real total. A bar that has none yet cannot be tested for truth, as pooch does.
    with Bar(desc=url.rpartition("/")[2], total=1, unit="B", unit_scale=True, disable=None) as bar:
        HTTPDownloader(progressbar=bar, chunk_size=_CHUNK_BYTES, headers=_HEADERS, **options)(url, output_file, pooch)


def _keep_compressed(response: Any, **_: Any) -> None:
    """Some servers label a .tar.gz with `Content-Encoding: gzip`. requests would unzip it, and change its checksum."""
    response.raw.headers.pop("Content-Encoding", None)


def _convert_hansards(tar: tarfile.TarFile, english: Path, french: Path, *subsets: Path) -> None:
    sources, targets = _members(tar, ".e"), _members(tar, ".f")
    if unpaired := {name[:-2] for name in sources} ^ {name[:-2] for name in targets}:
        raise ValueError(f"{min(unpaired)} is in one language only")
    members = [(name, name[:-2] + ".f") for name in sources]
    _write_pairs(_pairs(tar, members, "latin-1"), english, french)
    _write_pairs(islice(_pairs(tar, members, "latin-1"), _SUBSET_STEP - 1, None, _SUBSET_STEP), *subsets)


def _convert_europarl(language: str, tar: tarfile.TarFile, english: Path, other: Path) -> None:
    members = [(_members(tar, f"{language}-en.en")[0], _members(tar, f"{language}-en.{language}")[0])]
    _write_pairs(_pairs(tar, members, "utf-8"), english, other)


def _convert_gold(split: str, answers: str, tar: tarfile.TarFile, english: Path, french: Path, links: Path) -> None:
    members = [(_members(tar, f"{split}.e")[0], _members(tar, f"{split}.f")[0])]
    line_of: dict[int, int] = {}
    sources, targets = [], []
    for line, pair in enumerate(_pairs(tar, members, "latin-1"), start=1):
        source, target = map(_WRAPPED.fullmatch, pair)
        if not source or not target or int(source[1]) != int(target[1]):
            raise ValueError(f"line {line} of {split}.e and {split}.f is not wrapped in the same <s snum=N>")
        line_of[int(source[1])] = line
        sources.append(source[2])
        targets.append(target[2])
    renumbered = _renumber(_lines(tar, _members(tar, answers)[0], "latin-1"), line_of)
    for path, lines in [(english, sources), (french, targets), (links, renumbered)]:
        path.write_bytes("".join(f"{text}\n" for text in lines).encode())


def _renumber(rows: Iterable[str], line_of: dict[int, int]) -> Iterator[str]:
    """Turn `snum i j [S|P] [confidence]` into `line i j S|P`."""
    for row in filter(None, rows):
        number, i, j, *rest = row.split()
        if int(number) not in line_of:
            raise ValueError(f"a link refers to sentence {number}, which is missing")
        if int(i) and int(j):  # position 0 is NULL, which AER leaves out
            yield f"{line_of[int(number)]} {int(i)} {int(j)} {'P' if 'P' in rest else 'S'}"


def _members(tar: tarfile.TarFile, ending: str) -> list[str]:
    names = sorted(member.name for member in tar if member.isfile() and member.name.endswith(ending))
    if not names:
        raise ValueError(f"the archive has no *{ending} file")
    return names


def _lines(tar: tarfile.TarFile, name: str, encoding: str) -> Iterator[str]:
    # Split and strip as bytes: str methods also treat U+0085 and U+2028 as line ends and as spaces.
    for line in cast(IO[bytes], tar.extractfile(name)):
        yield line.strip().decode(encoding)


def _pairs(tar: tarfile.TarFile, members: list[tuple[str, str]], encoding: str) -> Iterator[tuple[str, str]]:
    for first, second in members:
        for source, target in zip_longest(_lines(tar, first, encoding), _lines(tar, second, encoding)):
            if source is None or target is None:
                raise ValueError(f"{first} and {second} have different numbers of lines")
            yield source, target


def _write_pairs(pairs: Iterable[tuple[str, str]], first: Path, second: Path) -> None:
    create = partial(xopen, mode="wt", compresslevel=0, threads=0, newline="\n")
    with create(first) as sources, create(second) as targets:
        for source, target in Bar(pairs, desc=f"{first.name}, {second.name}", unit=" pairs", disable=None):
            sources.write(source + "\n")
            targets.write(target + "\n")


# No published SHA-256 is known for the Hansards archives or for de-en.tgz, so only gzip's CRC checks those.
_ARCHIVES = [
    _Archive(
        _HANSARDS,
        "English-French.training.tar.gz",
        _convert_hansards,
        ["hansards/train.en.xz", "hansards/train.fr.xz", "hansards/train100k.en.xz", "hansards/train100k.fr.xz"],
    ),
    _Archive(
        _HANSARDS,
        "English-French.trial.tar.gz",
        partial(_convert_gold, "trial", "trial.wa"),
        ["hansards/dev.en", "hansards/dev.fr", "hansards/dev.naacl"],
    ),
    _Archive(
        _HANSARDS,
        "English-French.test.tar.gz",
        partial(_convert_gold, "test", "test.wa.nonullalign"),
        ["hansards/test.en", "hansards/test.fr", "hansards/test.naacl"],
    ),
    _Archive(
        _EUROPARL,
        "fr-en.tgz",
        partial(_convert_europarl, "fr"),
        ["europarl-enfr/train.en.xz", "europarl-enfr/train.fr.xz"],
        # As public projects record it for this address, such as the dataset EuroParlV7FrEn of ml_tools.
        "80f5d52113e23bfe51f890569ed69d2a1348127bca0894d07d1d23e0d0fac1e9",
    ),
    _Archive(
        _EUROPARL,
        "de-en.tgz",
        partial(_convert_europarl, "de"),
        ["europarl-ende/train.en.xz", "europarl-ende/train.de.xz"],
    ),
]
_ARCHIVE_OF = {name: archive for archive in _ARCHIVES for name in archive.files}
