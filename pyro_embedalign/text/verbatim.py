"""Addresses, placeholders and tags, which a translation copies and a tokeniser must leave whole."""

from pyro_embedalign.text.scripts import BLANK, HANGUL, UNSPACED

# Every repeat that may fail at its end is bounded, so that no line takes quadratic time.
_ONE_LINE = r"\x00-\x1f\x7f-\x9f\u2028\u2029"
_ATTACHED = UNSPACED + HANGUL  # such words follow an address with no space between
_NAME = rf"[\w--[{_ATTACHED}]]"

_IN_URL = rf"(?:{_NAME}|[-~%/=&#+@$*.,:;!?'])"
_URL_PART = rf"(?:{_IN_URL}|\([\w.,%+-]{{0,200}}\)|\[\w{{0,50}}\]|(?<=\w[/=])[{_ATTACHED}]+(?=[\s/&#]|$))"
_URL = rf"(?i:[a-z]{{2,12}}://|www\.|mailto:){_URL_PART}+(?<![.,:;!?'*])"
_EMAIL = rf"{_NAME}(?:{_NAME}|[.+%-]){{0,63}}+@{_NAME}+(?:[.-]{_NAME}+)+"
_HANDLE = r"(?<![A-Za-z0-9])[@#$][A-Za-z_][\p{Latin}\p{M}0-9_]*"

_PRINTF = (
    r"(?<!\d)%(?:[A-Za-z_][A-Za-z0-9_]{2,40}%"
    r"|(?:\d{1,2}\$)?#@\w{1,80}@"  # Xcode's plurals
    r"|(?:\d{1,2}\$|\(\w{1,40}\))?[-+#0]{0,2}(?:\d{1,3}|\*)?(?:\.(?:\d{1,2}|\*))?(?:(?:hh?|ll?|z)[diuxXof]|[A-Za-z@]))"
    r"|%%|(?<!\d)%[1-9](?![0-9a-z'’]|[.,]\d)"  # Qt's %1, but not the Turkish %50
)
_BRACES = (
    rf"\$?\{{\{{\{{?[^{{}}{_ONE_LINE}]{{1,200}}\}}\}}\}}?"
    rf"|\{{%[^{{}}{_ONE_LINE}]{{1,200}}%\}}"
    rf"|[$%#]?\{{ ?[^{{}}{BLANK}]{{0,80}}(?:, ?\w{{1,20}}){{0,2}} ?\}}"
)
_TAG = (
    rf"</?[A-Za-z0-9][A-Za-z0-9:._-]{{0,40}}(?: [^<>={_ONE_LINE}]{{1,80}}=[^<>{_ONE_LINE}]{{1,500}})? ?/?>"
    rf"|<%[^<>{_ONE_LINE}]{{1,200}}%>"
)
_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});"

# For `regex`, with its flag VERSION1.
VERBATIM = "|".join([_URL, _EMAIL, _PRINTF, _BRACES, _TAG, _ENTITY, _HANDLE])
SIGNS = r"[%{<@#$&]|://|[wW]{3}\."  # a line with none of these has nothing verbatim
