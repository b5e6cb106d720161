"""Links as HTML: a grid for each pair, with L1 down the side and L2 along the top. It needs no script or other file."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

from pyro_embedalign.links.files import Gold, Link

# The review page shares this, and sets the variables for its dark colours.
STYLE = """
table.links { border-collapse: collapse; overflow: hidden; isolation: isolate; margin: 0 0 2em;
  font: 14px system-ui, sans-serif; color: var(--ink, #111); background: var(--paper, #fff) }
table.links th { font-weight: normal; padding: 0 6px; white-space: nowrap; text-align: end; position: relative }
table.links thead th { padding: 6px 0; vertical-align: bottom; text-align: center }
table.links thead bdi { writing-mode: vertical-rl; text-orientation: mixed; max-height: 14em }
table.links bdi { display: inline-block; max-width: 14em; overflow: hidden; text-overflow: ellipsis }
table.links td { min-width: 22px; height: 22px; padding: 0; border: 1px solid var(--rule, #ddd); position: relative;
  text-align: center; line-height: 1; background: rgb(var(--shade, 37 99 235) / calc(var(--p, 0) * 0.6)) }
table.links td.link::before { content: "\\25CF" }
table.links td.sure { outline: 2px solid var(--frame, #c2410c); outline-offset: -3px }
table.links td.possible { outline: 2px dashed var(--frame, #c2410c); outline-offset: -3px }
table.links tbody tr:hover { background: var(--lit, #fef3c7) }
table.links td:hover::after { content: ""; position: absolute; inset: -50000px 0; z-index: -1;
  background: var(--lit, #fef3c7) }
"""
_PAGE_STYLE = "body { font: 16px system-ui, sans-serif; margin: 2em } section { overflow-x: auto } p { margin: .3em 0 }"
_LEGEND = "A dot is a link, and the blue is its probability."
_GOLD_LEGEND = " A solid frame is a sure gold link, and a dashed one a possible link."


def page(sections: Iterable[str], gold: bool = False) -> Iterator[str]:
    """The parts of a whole document."""
    yield (
        '<!doctype html>\n<meta charset="utf-8">\n<title>Word links</title>\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        f"<style>{_PAGE_STYLE}{STYLE}</style>\n<p>{_LEGEND}{_GOLD_LEGEND * gold}</p>\n"
    )
    yield from sections


def section(title: str, l1: Sequence[str], l2: Sequence[str], table: str) -> str:
    lines = "".join(f'<p dir="{direction(side)}">{escape(" ".join(side))}</p>' for side in (l1, l2))
    return f"<section><h2>{escape(title)}</h2>{lines}\n{table}</section>\n"


def grid(
    l1: Sequence[str],
    l2: Sequence[str],
    links: Mapping[Link, float],
    shades: Mapping[Link, float] | None = None,
    gold: Gold | None = None,
) -> str:
    """`shades` are the probabilities of cells that are not links. The columns of a right-to-left L2 run leftward."""
    probabilities = {**(shades or {}), **links}
    marks = (
        {"link": links.keys(), "sure": gold.sure, "possible": gold.possible - gold.sure} if gold else {"link": links}
    )

    def cell(link: Link) -> str:
        classes = " ".join(name for name, marked in marks.items() if link in marked)
        if not classes and link not in probabilities:
            return "<td></td>"
        p = probabilities.get(link, 0.0)
        return f'<td class="{classes}" style="--p:{p:.2f}" title="{link[0]}-{link[1]}: {p:.2f}"></td>'

    head = "".join(f'<th scope="col"><bdi>{escape(token)}</bdi></th>' for token in l2)
    rows = "".join(
        f'<tr><th scope="row"><bdi>{escape(token)}</bdi></th>{"".join(cell((i, j)) for j in range(len(l2)))}</tr>\n'
        for i, token in enumerate(l1)
    )
    return f'<table class="links" dir="{direction(l2)}"><thead><tr><th></th>{head}</tr></thead>\n<tbody>{rows}</table>'


def direction(tokens: Sequence[str]) -> str:
    """By most of the letters, since a Hebrew sentence may well start with a Latin name."""
    kinds = [unicodedata.bidirectional(character) for token in tokens for character in token]
    return "rtl" if kinds.count("R") + kinds.count("AL") > kinds.count("L") else "ltr"
