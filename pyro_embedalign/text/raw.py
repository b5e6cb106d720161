"""The tokeniser of `--raw`, for any script. Each token is a stretch of the text. docs/text.md lists the rules."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

import regex
from icu4py.breakers import WordBreaker

from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.scripts import BLANK, HANGUL, INVISIBLE, JOINERS, SIGNS, UNSPACED, VERBATIM

APOSTROPHES = "'’ʼ‘´"

_FRENCH = "c|ç|d|j|l|m|n|s|t|qu|jusqu|lorsqu|puisqu|quoiqu"
_ITALIAN = "c|d|l|m|s|t|v|un|gl|(?:a|da|de|ne|su|co|que|be)ll|quest|quant|nessun|tutt|senz|anch|cos|dov|mezz|sant"
_ELISIONS = {
    None: f"{_FRENCH}|{_ITALIAN}",
    "fr": _FRENCH,
    "it": r"[^\W\d_]*[b-df-hj-np-tv-z]",
    "ca": "d|l|m|n|s|t",
    "oc": "d|l|m|n|s|t|qu",
    "ga": "b|d|m",
    "lb": "d",
    "mt": "b|f|m|t|x",
}
_BEFORE_CONSONANTS_TOO = ("lb", "ga", "mt")
_VOWEL = "(?=[aeiouyhàáâäæèéêëìíîïòóôöœùúûü])"
_PLURAL_IN_S = ("nl", "af")  # auto's

_APOSTROPHE = f"[{APOSTROPHES}]"
_HAS_APOSTROPHE = re.compile(_APOSTROPHE)
_HOSTS = "i|you|he|she|it|we|they|who|that|there|what|where|how|would|could|should|might|must"
_NEGATED = "ai|are|ca|could|did|do|does|had|has|have|is|might|must|need|sha|should|was|were|wo|would"
_ENGLISH = re.compile(
    f"({_HOSTS})({_APOSTROPHE}(?:m|re|ve|ll|d))|((?:{_NEGATED})n)({_APOSTROPHE}t)|(\\w.*)({_APOSTROPHE}(?:s|ll))",
    re.IGNORECASE,
)
_SUFFIXED_NUMBER = re.compile(rf"(\d[\d.,:]*)({_APOSTROPHE}[^\W\d].*)")  # 2019'da


def cut_at_apostrophes(token: str, language: str | None) -> tuple[str, ...]:
    """`l'` `ami` and `Ann` `'s`, but `Ankara'da`. English has the general rules, since it is the default code."""
    if len(token) < 3 or not token[0].isalnum() or not _HAS_APOSTROPHE.search(token) or "/" in token:
        return (token,)
    language = None if language == "en" else language
    parts: list[str] = []
    while language in _ELISIONS and len(parts) < 3 and (elided := _elision(language).match(token)):
        parts.append(elided[0])
        token = token[elided.end() :]
    match = _SUFFIXED_NUMBER.fullmatch(token) or (language not in _PLURAL_IN_S and _ENGLISH.fullmatch(token))
    return (*parts, *filter(None, match.groups())) if match else (*parts, token)


@lru_cache
def _elision(language: str | None) -> re.Pattern[str]:
    following = r"(?=\w)" if language in _BEFORE_CONSONANTS_TOO else _VOWEL
    return re.compile(f"(?:{_ELISIONS[language]}){_APOSTROPHE}{following}", re.IGNORECASE)


_ACCENT = rf"[\p{{M}}{JOINERS}\u180e]"
_LETTER = rf"[\p{{L}}--[{UNSPACED}{HANGUL}]]"
_ALPHANUMERIC = rf"[\p{{L}}\p{{N}}_--[{UNSPACED}{HANGUL}]]"
_STEM = rf"{_ALPHANUMERIC}[{_ALPHANUMERIC}{_ACCENT}]*+"
_INSIDE_A_WORD = "|".join(
    [
        r"(?<=[\p{L}\p{M}])[-\u2010\u2011]",  # well-known and COVID-19, but not 1914-18
        rf"[{APOSTROPHES}·\u05f3\u05f4\u055b\u055c\u055e](?={_LETTER})",  # with Hebrew's and Armenian's marks
        r"(?<=\d)[.,:٫٬．](?=\d)",
        r"(?<=(?<!\d)\d{1,3})[\xa0\u2009\u202f'’](?=\d{3}(?!\d))",  # 10 000
        r"(?<=[A-Za-z0-9])\.(?=[a-z]{2})",  # example.org
        r"(?<=\p{Lu})(?:&(?=\p{Lu})|:(?=\p{Ll}))",  # AT&T, and the Finnish EU:n
        r'(?<=\p{Hebrew})"(?=\p{Hebrew}{1,2}\b)',
    ]
)
_WORD = rf"{_STEM}(?:(?:{_INSIDE_A_WORD}){_STEM})*[\u0f0b\u0f0c]?"  # a Tibetan syllable ends in a dot
_ELIDED = (
    rf"(?i:[cdjlmnst]|qu|un|(?:a|da|de|ne|su)ll)[{APOSTROPHES}](?=[\d«“<{{%$(\[])"  # l'8, with no word to part from
)
_SUFFIX = rf"(?<=\}}|%[sd@])[{APOSTROPHES}]\p{{Ll}}{{1,5}}\b"  # of {name}'s
_INITIALS = rf"(?:[\p{{Lu}}\p{{Ll}}]\p{{M}}*\.){{2,}}(?!{_LETTER})"
_RUN = rf"[{UNSPACED}][{UNSPACED}{_ACCENT}]*"
_KOREAN = rf"[{HANGUL}]+"
_PUNCTUATION = (
    rf"\.{{2,}}|-{{2,}}|…{{2,}}|—{{2,}}|\p{{Regional_Indicator}}{{2}}|(?=\p{{Extended_Pictographic}})\X|.{_ACCENT}*"
)
_PLAIN = "[A-Za-zà-öø-ÿ]++(?= )"  # most tokens, which need not try the other rules
_TOKEN = "|".join([_ELIDED, _INITIALS, _WORD, _SUFFIX, _RUN, _KOREAN, _PUNCTUATION])

_HAS_VERBATIM = re.compile(SIGNS)
_HAS_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_GAP = re.compile(f"(?<=[{UNSPACED}])\u200b|\u200b(?=[{UNSPACED}])")


@dataclass(frozen=True)
class RawTokenizer:
    """`language` is a base code, or None for the general rules."""

    language: str | None = None

    def __call__(self, line: str) -> list[str]:
        if not _HAS_INVISIBLE.search(line):
            return self._cut(line)
        # The line is cut as a reader sees it, and each token then takes back whatever was hidden inside it.
        spaced = _GAP.sub(" ", line)
        places = [k for k, character in enumerate(spaced) if not _HAS_INVISIBLE.match(character)]
        seen = _HAS_INVISIBLE.sub("", spaced)
        return [line[places[start] : places[end - 1] + 1] for start, end in offsets_of(self._cut(seen), seen)]

    def _cut(self, line: str) -> list[str]:
        tokens = _pattern(bool(_HAS_VERBATIM.search(line))).findall(line)
        if _HAS_APOSTROPHE.search(line):
            tokens = [part for token in tokens for part in cut_at_apostrophes(token, self.language)]
        if _UNSPACED.search(line):
            tokens = [word for token in tokens for word in (_words(token) if _UNSPACED.match(token) else [token])]
        return tokens


@cache
def _pattern(verbatim: bool) -> regex.Pattern[str]:
    """Most lines can do without the slower one."""
    return regex.compile(f"{_PLAIN}|(?![{BLANK}])(?:{VERBATIM + '|' if verbatim else ''}{_TOKEN})", regex.VERSION1)


def _words(run: str) -> list[str]:
    """By ICU's dictionaries, which it chooses by script."""
    return list(WordBreaker(run, "und"))
