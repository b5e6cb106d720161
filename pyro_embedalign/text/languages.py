"""From a language as people write it to its base code."""

import re
from functools import cache

_NO_LANGUAGE = {"und", "mul", "mis", "zxx"}  # undetermined, several, uncoded, not language
_OTHER_NAMES = {"farsi": "fa", "mandarin": "zh", "slovene": "sl"}  # usual, but not in CLDR
_LOCALE_ENDING = re.compile(r"[.@].*")  # of fr_FR.UTF-8 and sr@latin
_CODE = re.compile(r"([a-z]{2,3})(?:[-_].*)?", re.IGNORECASE)
_QUALIFIER = re.compile(r"\s*[(,].*")  # of Chinese (Traditional)


@cache
def language_code(name: str) -> str | None:
    """`fr` for FR, fra, fre, fr-CA, fr_FR.UTF-8, French and français. None if `name` names no language."""
    name = name.strip()
    code = _OTHER_NAMES.get(name.lower()) or _by_code(name) or _by_name(name) or _by_name(_QUALIFIER.sub("", name))
    return None if code in _NO_LANGUAGE else code


def _by_code(name: str) -> str | None:
    from langcodes import Language  # its tables are slow to load

    if not (match := _CODE.fullmatch(_LOCALE_ENDING.sub("", name))):
        return None
    language = Language.get(match[1]).prefer_macrolanguage()
    is_private = "qaa" <= match[1].lower() <= "qtz" and len(match[1]) == 3
    return language.language if language.is_valid() and not is_private else None


def _by_name(name: str) -> str | None:
    from langcodes import Language

    try:
        language = Language.find(name)
    except LookupError:
        return None
    # The search takes any text that starts with a name, and "English text" or "Germany" is not one.
    return language.prefer_macrolanguage().language if _is_name(name) else None


def _is_name(name: str) -> bool:
    from language_data.names import TRIES, normalize_name

    return normalize_name(name).removesuffix(" language") in TRIES["und/name_to_language"]
