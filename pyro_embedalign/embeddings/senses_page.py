"""A word's senses as HTML: the picture, and a card for each sense. It needs no script or other file."""

from typing import TYPE_CHECKING

from pyro_embedalign.embeddings.ellipses import (
    COLOURS,
    ELLIPSE_CAPTION,
    Ellipses,
    escape_text,
    picture,
    principal_plane,
)
from pyro_embedalign.links.page import direction

if TYPE_CHECKING:
    from pyro_embedalign.embeddings.senses import Occurrence, Sense, Senses, Shares

_CONTEXT = 12  # tokens that are shown on each side of the word
_MIN_SHARE = 0.005  # a rarer translation or substitute is not listed, unless it is the first
_STYLE = """
.senses { font: 15px/1.45 system-ui, sans-serif; color: var(--ink, #111); background: var(--paper, #fff);
  display: flex; flex-wrap: wrap; align-items: flex-start; gap: 1em 2em; overflow-wrap: anywhere }
.senses header { flex: 100% }
.senses h1, .senses h2, .senses p, .senses figure, .senses dd { margin: 0 }
.senses figure { flex: 0 1 640px; min-width: 0 }
.senses svg { max-width: 100%; height: auto; border: 1px solid var(--rule, #ddd); box-sizing: border-box }
.senses .cards { flex: 1 1 24em; min-width: 0 }
.senses section { border-inline-start: 5px solid var(--colour); padding-inline-start: 1em; margin-bottom: 1.6em }
.senses h2 { font-size: 1.15em }
.senses dl { display: grid; grid-template-columns: max-content 1fr; gap: .15em 1em; margin: .4em 0 }
.senses ul { list-style: none; padding: 0; margin: 0 }
.senses li { padding: .25em 0; border-top: 1px solid var(--rule, #ddd) }
.senses small, .senses dt, .senses figcaption { color: var(--faint, #595959); font-weight: normal }
.senses small { white-space: nowrap }
.senses mark { color: inherit; font-weight: 600; background: color-mix(in srgb, var(--colour) 28%, transparent) }
"""
_PAGE_STYLE = """
:root { color-scheme: light dark; background: var(--paper, #fff) }
body { max-width: 90em; margin: auto; padding: 1.5em }
@media (prefers-color-scheme: dark) { :root { --ink: #e8e8e8; --paper: #16181c; --rule: #383c44; --faint: #a8adb5 } }
@media (min-width: 80em) { .senses figure { position: sticky; top: 1em } }
"""


def page(found: "Senses") -> str:
    return (
        f'<!doctype html>\n<meta charset="utf-8">\n<title>Senses of {escape_text(found.word)}</title>\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        f"<style>{_PAGE_STYLE}</style>\n{fragment(found)}"
    )


def fragment(found: "Senses") -> str:
    """HTML to put inside another page, such as a notebook. Its styles apply only to itself."""
    cards = "".join(_card(k, sense) for k, sense in enumerate(found.senses))
    return (
        f'<style>{_STYLE}</style>\n<div class="senses">\n'
        f"<header><h1><bdi>{escape_text(found.word)}</bdi></h1><p>{_summary(found)}</p></header>\n"
        f'<figure>{_picture(found)}\n<figcaption>{_caption(found)}</figcaption></figure>\n<div class="cards">\n'
        f"{cards}</div></div>\n"
    )


def _summary(found: "Senses") -> str:
    shown, count = len(found.occurrences), len(found.senses)
    sampled = f"A sample of {shown:,} of " if shown < found.total else ""
    noun = "occurrences" if found.total > 1 else "occurrence"
    occurrences = f"{sampled}{found.total:,} {noun}"
    if count == 1:
        return f"{occurrences}, in one group."
    basis = "how the model would translate them" if found.senses[0].translations else "their means"
    return f"{occurrences}, in {count} groups by {basis}."


def _caption(found: "Senses") -> str:
    shapes = f"Each dot is the mean of one occurrence's Gaussian. {ELLIPSE_CAPTION}"
    shapes = shapes if found.scale.any() else "Each dot is one occurrence. This model has points, and not Gaussians."
    spread = "the groups' centres" if len(found.senses) > 1 else "the occurrences"
    return (
        f"{shapes} Of the model's {found.mean.shape[1]} dimensions, the plane is the one in which {spread} differ most."
        " The bar is a length in the units of z. Occurrences that the model reads alike share a dot."
        " Hover over one for its sentence."
    )


def _picture(found: "Senses") -> str:
    ellipses = Ellipses.of(found.mean, found.scale, principal_plane(found.mean, found.groups))
    titles = [" ".join(_excerpt(occurrence)).strip() for occurrence in found.occurrences]
    labels = [
        (_sense_title(k, sense), ellipses.centres[found.groups == k].mean(0)) for k, sense in enumerate(found.senses)
    ]
    return picture(ellipses, found.groups, titles, labels, f"The occurrences of {found.word}, coloured by group.")


def _card(k: int, sense: "Sense") -> str:
    lists = {"translations": sense.translations, "substitutes": sense.substitutes}
    rows = "".join(f"<dt>{name}</dt><dd>{_word_list(shares)}</dd>" for name, shares in lists.items() if shares)
    title = escape_text(_sense_title(k, sense))
    return (
        f'<section style="--colour:{COLOURS[k]}">'
        f"<h2><bdi>{title}</bdi> <small>{_percent(sense.share)} of the occurrences</small></h2>\n"
        f"<dl>{rows}</dl>\n<ul>{''.join(map(_sentence, sense.typical))}</ul></section>\n"
    )


def _sense_title(k: int, sense: "Sense") -> str:
    return " · ".join([str(k + 1), *(word for word, _ in (sense.translations or sense.substitutes)[:1])])


def _word_list(shares: "Shares") -> str:
    kept = shares[:1] + [(word, share) for word, share in shares[1:] if share >= _MIN_SHARE]
    return ", ".join(f"<bdi>{escape_text(word)}</bdi>&nbsp;<small>{_percent(share)}</small>" for word, share in kept)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share > _MIN_SHARE else "&lt;1%"


def _sentence(occurrence: "Occurrence") -> str:
    before, word, after = map(escape_text, _excerpt(occurrence))
    line = f"<small>line {occurrence.line + 1:,}</small>"
    return f'<li dir="{direction(occurrence.tokens)}">{before} <mark>{word}</mark> {after} {line}</li>\n'


def _excerpt(occurrence: "Occurrence") -> tuple[str, str, str]:
    """The text before the word, the word, and the text after it, cut to `_CONTEXT` tokens on each side."""
    _, tokens, position = occurrence
    start, end = max(0, position - _CONTEXT), position + 1 + _CONTEXT
    before = "… " * (start > 0) + " ".join(tokens[start:position])
    return before, tokens[position], " ".join(tokens[position + 1 : end]) + " …" * (end < len(tokens))
