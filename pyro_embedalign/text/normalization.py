"""From a token to the word that a model knows. Saved models name these rules, so a change needs a new name."""

import re
import unicodedata
from collections.abc import Callable, Collection

from pyro_embedalign.text.scripts import INVISIBLE, VARIATION_SELECTORS

LOWER, FOLDED, TURKIC = "lower", "folded", "turkic"
TURKIC_LANGUAGES = frozenset({"tr", "az", "crh", "gag"})  # in which the lower case of I is ı

_LEAST_TURKIC = 0.15  # ı and İ are over a third of those and i in Turkish, and next to none where only names have them
_FEWEST_TURKIC = 5  # more than one name has
_IGNORED = re.compile(f"[{INVISIBLE}{VARIATION_SELECTORS}]|^[\u200c\u200d]|\u200c$")
_APOSTROPHE = re.compile(r"[’ʼ]|(?<=\w)[‘´](?=\w)")
_HYPHEN = re.compile("[\u2010\u2011]")
_ENTITY = re.compile(r"&#?\w+;$")  # as Moses writes an apostrophe
_INITIALS = re.compile(r"[^\W\d]{1,2}(\.[^\W\d]{1,2})+")
_TURKIC_LETTER = re.compile("[ıİğĞ]")
# Sentence punctuation, quotation marks and brackets. An apostrophe or a hyphen may be part of a word's spelling.
PUNCTUATION = ',.;:!?…¿¡，。、；：！？،؛؟۔।॥።፣։"“”„«»‹›()[]（）「」『』【】《》'


def lower(token: str) -> str:
    """Lower case and NFC. The vocabularies of format 1 were made with this alone."""
    return unicodedata.normalize("NFC", token.lower().lstrip("\ufeff"))  # a mark left by joining files


def folded(token: str) -> str:
    """As `lower`, with one apostrophe, one hyphen and nothing invisible. A plainly Turkish word has Turkish case."""
    if token.isascii():
        return token.lower()
    token = _plain(token)
    return _turkic_lower(token) if _TURKIC_LETTER.search(token) else lower(token)


def turkic(token: str) -> str:
    """As `folded`, with Turkish case for every word."""
    return _turkic_lower(_plain(token))


NORMALIZERS: dict[str, Callable[[str], str]] = {LOWER: lower, FOLDED: folded, TURKIC: turkic}


def bare(word: str) -> str:
    """A word without the punctuation around it: `(car),` is `car`. `U.S.`, `&amp;` and `...` stay as they are."""
    inside = word.strip(PUNCTUATION)
    if inside == word or not any(map(str.isalnum, inside)) or _ENTITY.search(word):
        return word
    is_abbreviation = _INITIALS.fullmatch(inside) and f"{inside}." in word
    return f"{inside}." if is_abbreviation else inside


def normalization_of(forms: Collection[str]) -> str:
    """The one that suits a text with these distinct tokens."""
    letters = "".join(forms)
    own = letters.count("ı") + letters.count("İ")
    if not own:
        return FOLDED
    if own >= max(_FEWEST_TURKIC, _LEAST_TURKIC * (own + letters.count("i"))):
        return TURKIC
    # In a short or mixed text, the words that it has in both cases decide.
    written, doubtful = set(forms), [form for form in forms if "I" in form and not _TURKIC_LETTER.search(form)]
    votes = sum((turkic(form) in written) - (lower(form) in written) for form in doubtful)
    return TURKIC if votes > 0 else FOLDED


def _plain(token: str) -> str:
    if not token.isalpha() or "ʼ" in token:  # that apostrophe counts as a letter
        token = _IGNORED.sub("", token) or token
        token = _HYPHEN.sub("-", _APOSTROPHE.sub("'", token))
    return unicodedata.normalize("NFC", token)


def _turkic_lower(token: str) -> str:
    return lower(token.replace("İ", "i").replace("I", "ı"))
