"""Finding the inline codes that are not written as XML: USFM's markers, and those of ASS and WebVTT subtitles."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Code(NamedTuple):
    """A stretch of a line that is a tag, or that stands for `text`, as an escape does.

    `role` has the key that a tag shares with its partner, and whether it is the opening one.
    """

    start: int
    end: int
    name: str = ""
    role: tuple[str, bool] | None = None
    is_break: bool = False
    text: str | None = None
    written: str = ""  # if the tag is to be written otherwise than in the line


def find_codes(line: str) -> list[Code]:
    """The codes in order. A backslash is text unless the line shows that it is USFM or a subtitle."""
    times = [Code(*match.span(), "<time>", ("<time>", True)) for match in _WEBVTT_TIME.finditer(line)]
    if "\\" not in line:
        return times
    codes = _ass_codes(line) if _is_ass(line) else _usfm_codes(line) if _is_usfm(line) else ()
    return sorted([*times, *codes], key=lambda code: code.start)


_WEBVTT_TIME = re.compile(r"<(?:\d{2,4}:)?\d\d:\d\d\.\d{3}>")

_USFM_PARAGRAPH = (
    r"(?:[cv]|p[ocrmh]?|pm[ocr]|pi|m[ist]?|nb|cls|q[rcamd]?|b|l[ihf]|lim|s[rpd]?|r|d|tr|t[hc]r?|i[pmqost])\d?"
)
_USFM_SIGN = re.compile(
    rf"^\s*\\{_USFM_PARAGRAPH}(?:[\s\\]|$)|\\[cv] \d|\\(?:wj|nd|qt|q\d) |\\[a-z]+\d?-[se][ \\]|\\ts\\\*"
)
# The space after an opening marker is part of it. So are a verse's number, and the attributes before a closing marker.
_USFM_MARKER = re.compile(
    r"\\(?P<milestone>[a-z]++\d?(?:-[se])?+)(?: ?\|[^\\]*+| )?\\\*"
    r"|(?:\|[^\\|]*+)?\\\+?(?P<closing>[a-z]++\d?)\*"
    r"|\\\+?(?P<opening>[cv](?= \d)|[a-z]++\d?)(?:(?<=\\[cv]) \d[\w,-]*+)?(?: |(?=\\)|$)"
)
_USFM_NOTES = {"f", "fe", "ef", "x", "ex", "fig", "rq", "ca", "va", "vp"}  # their content is no part of the verse


def _is_usfm(line: str) -> bool:
    markers = list(_USFM_MARKER.finditer(line))
    has_pair = any({marker["opening"] for marker in markers} & {marker["closing"] for marker in markers})
    return has_pair or bool(_USFM_SIGN.search(line))


def _usfm_codes(line: str) -> Iterator[Code]:
    markers = list(_USFM_MARKER.finditer(line))
    last_closing = {marker["closing"]: marker.start() for marker in markers}
    note: re.Match[str] | None = None
    for marker in markers:
        name = marker["milestone"] or marker["closing"] or marker["opening"]
        if note:
            if marker["closing"] == note["opening"]:
                yield Code(note.start(), marker.end(), f"\\{name}")
                note = None
        elif marker["opening"] in _USFM_NOTES and last_closing.get(name, -1) > marker.start():
            note = marker
        elif marker["milestone"]:
            stem, _, side = name.partition("-")
            yield Code(*marker.span(), f"\\{name}", (f"\\{stem}-", side == "s") if side else None)
        else:
            is_break = bool(re.fullmatch(_USFM_PARAGRAPH, name))
            yield Code(*marker.span(), f"\\{name}", (f"\\{name}", not marker["closing"]), is_break)


# Only a font, a style or arguments in brackets may hold a space, which tells a code from LaTeX's {\em word}.
_ASS_OVERRIDE = r"\\(?:(?:fn|r)[^\\{}]*+|\w++(?:\((?:[^(){}]|\([^(){}]*+\))*+\)|[^\\{}\s]*+)) *+"
_ASS_BLOCK = rf"\{{(?:{_ASS_OVERRIDE})++\}}"
_ASS_CODE = re.compile(rf"{_ASS_BLOCK}|\\[Nnh]")
_ASS_STYLE = re.compile(r"\\(?:([ibus]|fs|fsc[xy]|bord|shad|blur)([\d.]*)|(1?c|[2-4]c|alpha)(&H\w+&?)?|(fn)(.*))")
_ASS_OF_LINE = re.compile(r"\\(?:an?\d|q\d|pos|move|org|fade?|i?clip)")
_ASS_BLOCK_BEFORE_TEXT = re.compile(r"\}[^{]")
_ASS_SWITCHES = {"i", "b", "u", "s"}
_PATH = re.compile(r"\b[A-Z]:\\|\\[^Nnh]")


def _is_ass(line: str) -> bool:
    return bool(re.search(_ASS_BLOCK, line)) or ("\\N" in line and not _PATH.search(line))


def _ass_codes(line: str) -> Iterator[Code]:
    """A block that sets a style is paired with the next one that sets the same style, or that resets all."""
    open_keys: list[str] = []
    for match in _ASS_CODE.finditer(line):
        if match[0] == r"\h":
            yield Code(*match.span(), text="\xa0")
            continue
        if match[0] in (r"\N", r"\n"):
            yield Code(*match.span(), r"\N", is_break=True)
            continue
        overrides = [override.rstrip() for override in re.findall(_ASS_OVERRIDE, match[0])]
        styles = dict(filter(None, map(_ass_style, overrides)))
        written = ""
        of_line = [override for override in overrides if _ASS_OF_LINE.match(override)]
        if styles and of_line and match.start() == 0 and _ASS_BLOCK_BEFORE_TEXT.search(line, match.end()):
            # The style moves with its words, and the line's position must not.
            yield Code(0, 0, "{" + _ass_name(of_line[0]), written="{" + "".join(of_line) + "}")
            written = "{" + "".join(override for override in overrides if override not in of_line) + "}"
        if styles:
            key = "{" + " ".join(sorted(styles))
            is_switch = styles.keys() <= _ASS_SWITCHES
            opens = any(styles.values()) and (is_switch or key not in open_keys)
        elif overrides == [r"\r"] and open_keys:
            key, opens = open_keys[-1], False
        else:  # such as a position, or a syllable's time. It has no partner, and so keeps its order
            key, opens = "{" + _ass_name(overrides[0]), True
        if opens and styles:
            open_keys.append(key)
        elif key in open_keys:
            open_keys.remove(key)
        yield Code(*match.span(), key, (key, opens), written=written)


def _ass_name(override: str) -> str:
    return re.split(r"[^a-zA-Z]", override[1:])[0]


def _ass_style(override: str) -> tuple[str, bool] | None:
    """The style of text that an override sets, and whether it turns it on."""
    if not (match := _ASS_STYLE.fullmatch(override)):
        return None
    name, *value = filter(None, match.groups())
    return name.removeprefix("1"), value not in ([], ["0"])
