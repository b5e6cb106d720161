"""Recognising the markup that we do not read as tags, so that its loss is not silent."""

import re

_KINDS = {
    "Markdown (use --format markdown)": r"\*\*\w[^*]*+\*\*|(?<!\w)__\w[^_]*+__(?!\w)"
    r"|(?<![\w*])\*\w[^*]*+(?<=\S)\*(?!\w)"
    r"|(?<![`:])`[^`]++`(?![`_])|\]\([^()\s]++\)|~~\w[^~]*+~~|^#{1,6} ",
    "escaped HTML (unescape it first)": r"&lt;/[a-zA-Z]\w*+(?:&gt;|>)|&lt;br ?/?(?:&gt;|>)",
    "BBCode": r"\[/[a-zA-Z]++\]",
    "LaTeX": r"\\[a-zA-Z]++\{|\{\\[a-z]++ ",
    "wiki markup": r"'''\w|\[\[[^\[\]]++\]\]",
    "reStructuredText": r":[a-z]{1,20}:`|`_|``\w",
    "tags in braces": r"\{/\w++\}|\{\d++>",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KINDS.items()}


def other_kinds(written: str) -> list[str]:
    """The kinds of markup that a segment seems to have, besides those that `read_tagged` reads."""
    return [kind for kind, pattern in _PATTERNS.items() if pattern.search(written)]
