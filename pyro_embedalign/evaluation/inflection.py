"""English inflection. The substitution task's answers are lemmas, while the words in its sentences are not."""

from functools import lru_cache

from pyro_embedalign.errors import optional

_PARTS_OF_SPEECH = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


@lru_cache(maxsize=2**16)
def inflect_like(candidate: str, word: str, lemma: str, tag: str) -> str:
    """`candidate` in the form that `word` is of `lemma`, or as it is if either form is not known."""
    inflections = optional("lemminflect", "eval").getAllInflections
    theirs, ours = (inflections(base, _PARTS_OF_SPEECH.get(tag)) for base in (lemma, candidate))
    forms = [form for form, spellings in theirs.items() if word != lemma and word in spellings and form in ours]
    return ours[forms[0]][0] if forms else candidate


@lru_cache(maxsize=2**16)
def lemma_of(word: str, tag: str) -> str:
    lemmas = optional("lemminflect", "eval").getAllLemmas(word, _PARTS_OF_SPEECH.get(tag))
    return next(iter(lemmas.values()), [word])[0]
