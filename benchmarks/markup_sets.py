"""The tagged pairs of `benchmarks.markup`, each as an L1 line and its reference translation."""

import html
import json
import os
from pathlib import Path

import lxml.html
import regex

from pyro_embedalign.text.lines import read_lines

SETS = [
    *("glossary.en-de", "glossary.en-hu", "eurlex.en-de", "eurlex.en-hu"),
    *("slots.en-zh", "help.en-ja", "brackets.en-ja"),
]
_JAPANESE = regex.compile(r"[\p{Hiragana}\p{Katakana}\p{Han}]")


def load(name: str, split: str, help_folder: Path) -> list[list[str]]:
    data = Path(os.environ["EMBEDALIGN_DATA"])
    if name == "slots.en-zh":
        records = map(json.loads, read_lines(data / "spans" / f"{name}.{split}.jsonl"))
        return [_tagged_slots(record) for record in records if _has_same_slots(record)]
    if name == "help.en-ja":
        return _help_pairs(help_folder, split)
    if name == "brackets.en-ja":  # synthetic: each label in brackets, as many companies' style guides ask
        pairs = _help_pairs(help_folder, split)
        return [[l1, regex.sub(r"[「\[]?(<b>.*?</b>)[」\]]?", r"[\1]", l2)] for l1, l2 in pairs]
    return [line.split("\t") for line in read_lines(data / "markup" / f"{name}.{split}.tsv")]


def _has_same_slots(record: dict) -> bool:
    l1, l2 = (sorted(label for *_, label in record[key]) for key in ("src_spans", "tgt_spans"))
    return l1 == l2 and len(set(l1)) == len(l1)


def _tagged_slots(record: dict) -> list[str]:
    """xSID's slots as tags, with the Chinese written as it usually is, without spaces."""
    lines = []
    for side, space in ("src", " "), ("tgt", ""):
        words = [html.escape(word, quote=False) for word in record[side]]
        for start, end, label in record[f"{side}_spans"]:
            words[start] = f'<g id="{label}">{words[start]}'
            words[end - 1] += "</g>"
        lines.append(space.join(words))
    return lines


def _help_pairs(folder: Path, split: str) -> list[list[str]]:
    """The translated paragraphs of LibreOffice's guides with as many tags on each side. Every other page is dev."""
    pages = sorted((folder / "en-US").glob("text/*/guide/*.html"))
    pairs = {}
    for page in pages[split == "test" :: 2]:
        english, japanese = _paragraphs(page), _paragraphs(folder / "ja" / page.relative_to(folder / "en-US"))
        for key, l1 in english.items():
            l2 = japanese.get(key, "")
            if _JAPANESE.search(l2) and l1.count("</") == l2.count("</"):
                pairs[l1] = l2
    return [list(pair) for pair in pairs.items()]


def _paragraphs(page: Path) -> dict[str, str]:
    """By id, those with text outside their tags, and no nested tags. A label becomes <b>, and a link <a>."""
    paragraphs = {}
    for paragraph in lxml.html.parse(page, lxml.html.HTMLParser(encoding="utf-8")).iterfind(".//p[@id]"):
        if not len(paragraph) or any(len(child) or child.tag not in ("span", "a") for child in paragraph):
            continue
        if not "".join(paragraph.xpath("text()")).strip():
            continue
        line = html.escape(paragraph.text or "", quote=False)
        for child in paragraph:
            name = "a" if child.tag == "a" else "b"
            text, tail = (html.escape(part or "", quote=False) for part in (child.text, child.tail))
            line += f"<{name}>{text}</{name}>{tail}"
        paragraphs[paragraph.get("id")] = " ".join(line.split())
    return paragraphs
