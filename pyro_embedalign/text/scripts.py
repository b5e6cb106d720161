"""Patterns that the tokenisers share. A class of characters is the inside of a `[...]`, for `re` or `regex`."""

HAN = "\u2e80-\u2fdf\u3005-\u3007\u303b\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
KANA = "\u3041-\u3096\u3099\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9f"
HANGUL = "\u1100-\u11ff\u3131-\u318e\ua960-\ua97f\uac00-\ud7ff"
# Thai, Lao, Burmese and Khmer, without their digits and punctuation.
SOUTHEAST_ASIAN = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0edc-\u0edf"
    "\u1000-\u103f\u104c-\u108f\u109a-\u109f\u1780-\u17d3\u17d7\u17dc\u17dd"
)
UNSPACED = HAN + KANA + SOUTHEAST_ASIAN

# They have no shape and spell nothing: the soft hyphen, zero-width spaces, marks of direction and fillers.
INVISIBLE = "\xad\u034f\u061c\u115f\u1160\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164\ufeff\uffa0"
VARIATION_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
JOINERS = "\u200c\u200d"  # part of the spelling of Persian and Indic words
# No token of raw text starts with one of these.
BLANK = (
    rf"\s\x00-\x1f\x7f-\x9f{INVISIBLE}{VARIATION_SELECTORS}{JOINERS}"
    "\u17b4\u17b5\u180b-\u180f\u2800\ufff9-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e007f"
)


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
