"""Where an apostrophe joins two words. In most languages it is a letter or comes before a suffix, and joins none."""

import re
from functools import lru_cache

APOSTROPHES = "'’ʼ‘´"

_FRENCH = "c|ç|d|j|l|m|n|s|t|qu|jusqu|lorsqu|puisqu|quoiqu"
_ITALIAN = "c|d|l|m|s|t|v|un|gl|(?:a|da|de|ne|su|co|que|be)ll|quest|quant|nessun|tutt|senz|anch|cos|dov|mezz|sant"
_ELIDED = {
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
    while language in _ELIDED and len(parts) < 3 and (elided := _elision(language).match(token)):
        parts.append(elided[0])
        token = token[elided.end() :]
    match = _SUFFIXED_NUMBER.fullmatch(token) or (language not in _PLURAL_IN_S and _ENGLISH.fullmatch(token))
    return (*parts, *filter(None, match.groups())) if match else (*parts, token)


@lru_cache
def _elision(language: str | None) -> re.Pattern[str]:
    following = r"(?=\w)" if language in _BEFORE_CONSONANTS_TOO else _VOWEL
    return re.compile(f"(?:{_ELIDED[language]}){_APOSTROPHE}{following}", re.IGNORECASE)
