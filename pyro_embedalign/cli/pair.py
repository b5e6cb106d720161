"""`embedalign pair`."""

import json
import logging
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from pyro_embedalign.cli.flags import (
    FILE,
    FOLDER,
    UTF8,
    Device,
    EncoderName,
    Encoding,
    Imports,
    Languages,
    require_one_standard_input,
)
from pyro_embedalign.cli.reading import without_separator
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.formats.term_tables import read_glossary
from pyro_embedalign.text.lines import decode_blocks, describe, read_chunks
from pyro_embedalign.tools.pairing import documents
from pyro_embedalign.tools.pairing.memory import write_tmx

log = logging.getLogger(__name__)

_MARKUP = ("<?xml", "<!doctype", "<html", "{\\rtf", "%pdf", "pk\x03\x04")  # how files that are not plain text begin


def pair(
    *,
    l1: Annotated[str, Parameter(alias="-s", metavar="PATH")],
    l2: Annotated[str, Parameter(alias="-t", metavar="PATH")],
    lines: bool = False,
    languages: Languages = None,
    encoding: Encoding = UTF8,
    output_format: Literal["pairs", "tmx", "jsonl"] = "pairs",
    model: Annotated[str | None, FOLDER] = None,
    glossary: Annotated[str | None, FILE] = None,
    encoder: EncoderName = False,
    device: Device = "auto",
    import_: Imports = (),
    quiet: Annotated[bool, Parameter(alias="-q")] = False,
) -> None:
    """Prints the sentence pairs of two documents.

    Args:
        l1: a plain text, or a folder of them
        l2: its translation, or a folder of files with the same names
        lines: each line is a sentence already
        languages: such as en fr: for tmx, and to refine the splitting
        encoding: of the files (default: UTF-8)
        output_format: jsonl also has the sentences with no translation (default: pairs, as L1 ||| L2)
        model: start from the link counts of a saved model
        glossary: L1 <tab> L2 words or phrases
        quiet: show no progress
    """
    require_one_standard_input(l1, l2, glossary)
    require(output_format != "tmx" or bool(languages), "a memory names its languages: add --languages, as en fr")
    logging.getLogger("pyro_embedalign.system.compiling").disabled = quiet  # what it says is progress
    if import_:
        from pyro_embedalign.config.components import import_modules  # slow to import

        import_modules(import_)
    l1_texts, l2_texts = _read_documents(l1, l2, encoding)
    entries = list(read_glossary(glossary, None if encoding == UTF8 else encoding)) if glossary else None
    try:
        groups = documents.pair(
            l1_texts,
            l2_texts,
            lines=lines,
            languages=languages,
            model=model,
            glossary=entries,
            encoder=encoder,
            device=device,
            progress=not quiet,
        )
    except InputError as error:
        raise InputError(f"cannot pair {describe(l1)} with {describe(l2)}: {error}") from None

    paired = [group for group in groups if group.l1 and group.l2]
    if output_format == "jsonl":
        for group in groups:
            print(json.dumps(asdict(group) | {"score": round(group.score, 4)}))
    elif output_format == "tmx" and languages:
        write_tmx(paired, languages, sys.stdout.buffer)
    else:
        for group in paired:
            print(without_separator(group.l1), without_separator(group.l2), sep=" ||| ")
    l1_alone, l2_alone = sum(not group.l2 for group in groups), sum(not group.l1 for group in groups)
    advice = "; --output-format jsonl lists them" if len(paired) < len(groups) and output_format != "jsonl" else ""
    message = "%d pairs; with no translation: %d sentence(s) of L1 and %d of L2%s"
    log.info(message, len(paired), l1_alone, l2_alone, advice)


def _read_documents(l1: str, l2: str, encoding: str) -> tuple[dict[str, str], dict[str, str]]:
    """Each side's texts by name. Two files both take the first one's."""
    require(Path(l1).is_dir() == Path(l2).is_dir(), f"{l1} and {l2} must be two files or two folders")
    if not Path(l1).is_dir():
        return {Path(l1).name: _read(l1, encoding)}, {Path(l1).name: _read(l2, encoding)}
    x, y = _files(Path(l1)), _files(Path(l2))
    require(bool(x.keys() & y.keys()), f"no file has the same name in {l1} and in {l2}")
    l1_texts, l2_texts = ({name: _read(str(path), encoding) for name, path in side.items()} for side in (x, y))
    return l1_texts, l2_texts


def _files(folder: Path) -> dict[str, Path]:
    """Those at any depth that are not hidden, by their paths within the folder."""
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {name: path for name, path in files.items() if "/." not in f"/{name}"}


def _read(path: str, encoding: str) -> str:
    text = "".join(decode_blocks(read_chunks(path), describe(path), encoding))
    is_markup = text[:200].lstrip().lower().startswith(_MARKUP)
    require(not is_markup, f"{describe(path)} is not plain text; save it as text first")
    require("\0" not in text, f"{describe(path)} is not plain text, or its encoding needs --encoding, as utf-16-le")
    return text
