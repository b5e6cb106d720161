"""Reading a line of Markdown as plain text and tags, and writing tags so that CommonMark reads them back."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline import StateInline

from pyro_embedalign.tools.markup.codes import Code
from pyro_embedalign.tools.markup.segments import Segment, parse

_Rule = Callable[[StateInline, bool], bool]

_BLOCK, _HARD_BREAK, _HTML = "block ", "hard break", "html"  # names of codes
_HTML_OF_MARK = {"em": "em", "strong": "strong", "s": "del", "code": "code"}
_REFERENCE = re.compile(r"(?<![A-Za-z0-9\]])\[(?:[^\[\]]++|\[[^\[\]]*+\])++\]\[([^\[\]^][^\[\]]*+)\]")  # not a[i][j]
_FOOTNOTE = re.compile(r"\[\^[^\s\[\]]++\](?!\()")
_CHECKBOX = re.compile(r"\[[ xX]\] +")
_LINE_END = re.compile(r"(?<=\S) {2,}$|(?<!\\)\\$")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_SPECIAL = re.compile(rf"{_ESCAPE.pattern}|([*`\[\]<~]|(?<![^\W_])_|_(?![^\W_])|[\\!]$)")
_BLOCK_SIGN = re.compile(r"^(\s*)(?:(?=>|[-+]\s|#+\s)|(\d+)(?=[.)]\s))")
_MAX_RESPELLINGS = 50  # each one parses the line again


def _noting_its_end(rule: _Rule) -> _Rule:
    """markdown-it gives no offsets inside a line, so a rule notes where its last token ends."""

    def noting_rule(state: StateInline, silent: bool) -> bool:
        count = len(state.tokens)
        has_matched = rule(state, silent)
        if len(state.tokens) > count:
            state.tokens[-1].meta["end"] = state.pos
        return has_matched

    return noting_rule


def _footnote(state: StateInline, silent: bool) -> bool:
    if match := _FOOTNOTE.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("footnote", "", 0)
        state.pos = match.end()
    return bool(match)


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark")
        # A line is read alone, so its indent is that of a list, and no block of code. Only its prefix is a block's.
        self.enable("strikethrough").disable(["code", "html_block", "inline"])
        self.inline.ruler.at("backticks", _noting_its_end(rules_inline.backtick))
        for name in "escape", "entity", "link", "image", "autolink", "html_inline":
            self.inline.ruler.at(name, _noting_its_end(getattr(rules_inline, name)))
        self.inline.ruler.before("link", "footnote", _noting_its_end(_footnote))

    def validateLink(self, url: str) -> bool:
        """Any address makes a link, since it is copied and never followed."""
        return True


_PARSER = _Parser()


class _Mark(str):
    """A tag in Markdown's spelling, which also has its spelling in `html`."""

    html: str


def read_markdown(written: str) -> Segment:
    segment = parse(written, [code for code in _find_codes(written) if code.name != _HTML])
    address = ""
    for k, tag in enumerate(segment.tags):
        if not tag.role or not (tag.name in _HTML_OF_MARK or tag.name == "autolink"):
            continue
        mark, (_, opens) = _Mark(tag.written), tag.role
        if tag.name == "autolink":
            address = segment.text[tag.at : segment.tags[k + 1].at] if opens else address
            scheme = "" if ":" in address else "mailto:"
            mark.html = f'<a href="{scheme}{html.escape(address)}">' if opens else "</a>"
        else:
            mark.html = f"<{'' if opens else '/'}{_HTML_OF_MARK[tag.name]}>"
        segment.tags[k] = tag._replace(written=mark)
    return segment


def shares_marks(source: Segment, translation: str) -> bool:
    """Whether a translation already has some of the source's inline marks, so that it is Markdown and no plain text."""

    def kinds(segment: Segment) -> set[str]:
        inline = [tag for tag in segment.tags if not tag.name.startswith((_BLOCK, _HARD_BREAK))]
        return {tag.written if isinstance(tag.written, _Mark) else tag.name for tag in inline}

    return not kinds(source).isdisjoint(kinds(read_markdown(translation)))


def read_markdown_translation(written: str, source: Segment) -> Segment:
    """Parses a translation that has no inline marks. It may have escapes, and the same prefix as the source."""
    names = {tag.name for tag in source.tags if tag.name.startswith(_BLOCK)} | {_HARD_BREAK}
    codes = [code for code in _find_codes(written) if code.name in names]
    codes += [Code(*escape.span(), text=escape[1]) for escape in _ESCAPE.finditer(written)]
    return _Translation(**vars(parse(written, sorted(codes, key=lambda code: code.start), is_translation=True)))


def _find_codes(line: str) -> Iterator[Code]:
    line = re.sub(r"[\r\n\0]", " ", line)
    blocks = _PARSER.parse(line)
    content = next((token.content for token in blocks if token.type == "inline"), "")
    if not content:  # such as a fence or a rule
        return
    start = line.rfind(content)
    end = start + len(content)
    if kinds := [token.type for token in blocks if token.nesting > 0 and token.type != "paragraph_open"]:
        start = checkbox.end() if (checkbox := _CHECKBOX.match(line, start, end)) else start
        yield Code(0, start, _BLOCK + " ".join(kinds))
    hard_break = _LINE_END.search(line)
    yield from _inline_codes(line[start:end], start)
    if hard_break:
        yield Code(*hard_break.span(), _HARD_BREAK)


def _inline_codes(text: str, offset: int) -> Iterator[Code]:
    """The codes of a block's `text`, which starts at `offset` in its line."""
    references = {normalizeReference(label): {"href": "", "title": ""} for label in _REFERENCE.findall(text)}
    at = 0
    for token in _PARSER.inline.parse(text, _PARSER, {"references": references}, []):
        length = len(token.content) if token.type == "text" else 1 if token.type == "link_open" else len(token.markup)
        end = token.meta.get("end", at + length)
        if token.markup == "autolink":
            if token.nesting > 0:
                opening = at
            else:
                yield from _literal(text, opening, end, 1, "autolink", offset)
        elif token.type == "code_inline":
            yield from _literal(text, at, end, (end - at - len(token.content)) // 2, "code", offset)
        elif token.nesting:
            name = token.type.rpartition("_")[0]
            yield Code(offset + at, offset + end, name, (f"markdown {name}", token.nesting > 0))
        elif token.type == "text_special":
            yield Code(offset + at, offset + end, text=token.content)
        elif token.type != "text":
            yield Code(offset + at, offset + end, _HTML if token.type == "html_inline" else token.type)
        at = end


def _literal(text: str, start: int, end: int, width: int, name: str, offset: int) -> Iterator[Code]:
    """Two marks of the same `width` around text in which nothing is markup."""
    yield Code(offset + start, offset + start + width, name, (f"markdown {name}", True))
    yield Code(offset + start + width, offset + end - width, text=text[start + width : end - width])
    yield Code(offset + end - width, offset + end, name, (f"markdown {name}", False))


class _Draft(NamedTuple):
    """A line, and the start and end of each tag in it."""

    line: str
    marks: set[tuple[int, int]]
    html_tags: list[tuple[int, int]]

    def reads_back(self) -> bool:
        """Whether CommonMark finds these tags and no others."""
        found = [code for code in _find_codes(self.line) if code.text is None and code.name != _HARD_BREAK]
        in_html = {at for start, end in self.html_tags for at in range(start, end)}
        return {(code.start, code.end) for code in found if code.start not in in_html} == self.marks


class _Translation(Segment):
    def with_tags(self, tags: Iterable[tuple[int, str]]) -> str:
        """Where a mark would not be read back, as in 这是_红色_的 or **"red"**s, it is written with * or in HTML."""
        placed = list(tags)
        for escapes in False, True:
            if (draft := self._draft(placed, escapes)).reads_back():
                return draft.line
        spelled = [(at, tag.html if isinstance(tag, _Mark) else tag) for at, tag in placed]
        for pair in _pairs_of_marks(placed)[:_MAX_RESPELLINGS]:
            for sign in "_", "*":
                trial = list(spelled)
                for k in pair:
                    trial[k] = placed[k][0], placed[k][1].replace("_", sign)
                if self._draft(trial, escapes=True).reads_back():
                    spelled = trial
                    break
        draft = self._draft(spelled, escapes=False)
        return draft.line if draft.reads_back() else self._draft(spelled, escapes=True).line

    def _draft(self, tags: Sequence[tuple[int, str]], escapes: bool) -> _Draft:
        """With `escapes`, the characters that could be taken for marks get a backslash, except in code."""
        own_prefix = next((tag.written for tag in self.tags if tag.name.startswith(_BLOCK)), "")
        line, done, is_literal = own_prefix, len(own_prefix), False
        marks, html_tags = {(0, done)} if done else set[tuple[int, int]](), []
        for k, (at, tag) in enumerate([*tags, (len(self.text), "")]):
            end = self.starts[at] if tag else len(self.written)
            text, done = self.written[done:end], end
            line += _escaped(text, is_first=done == len(text) + len(own_prefix)) if escapes and not is_literal else text
            is_last = k == len(tags) - 1 and at == len(self.text)
            if tag.strip(" ").startswith("`") or tag in ("<", ">"):
                is_literal = not is_literal
            if len(tag) > 1 and tag.startswith("<"):
                html_tags.append((len(line), len(line) + len(tag)))
            elif tag and not (is_last and tag.strip() in ("", "\\")):
                marks.add((len(line), len(line) + len(tag)))
            line += tag
        return _Draft(line, marks, html_tags)


def _escaped(text: str, is_first: bool) -> str:
    text = _SPECIAL.sub(lambda found: f"\\{found[2]}" if found[2] else found[0], text)
    return _BLOCK_SIGN.sub(r"\1\2\\", text) if is_first else text


def _pairs_of_marks(tags: Sequence[tuple[int, str]]) -> list[tuple[int, int]]:
    """The indices of each opening mark and its closing one."""
    pairs, opened = [], list[int]()
    for k, (_, tag) in enumerate(tags):
        if isinstance(tag, _Mark) and tag.html.startswith("</"):
            pairs.append((opened.pop(), k))
        elif isinstance(tag, _Mark):
            opened.append(k)
    return pairs
