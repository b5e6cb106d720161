"""A sentence of CoNLL-U. Parts of speech, arcs and entities cross; lemmas and features belong to L1."""

import re
from collections.abc import Sequence

from pyro_embedalign.tools.labels.projection import Translation
from pyro_embedalign.tools.labels.tags import is_span_tag, project_bio, project_words

_UPOS, _HEAD, _DEPREL, _MISC = 3, 6, 7, 9
_OF_L1 = re.compile(r"#\s*(text|translit)\s*[=:]")
_ENTITY_KEYS = ("ne", "ner", "name", "entity")


def translated(comments: Sequence[str], words: Sequence[Sequence[str]], translation: Translation) -> str:
    """The lines for L2, with the empty one that ends them."""
    tags = project_words([word[_UPOS] for word in words], translation, "_")
    arcs, notes = _arcs(words, translation), _notes(words, translation)
    rows = [
        [str(j + 1), token, "_", tags[j], "_", "_", *arcs.get(j, ("_", "_")), "_", "|".join(notes[j]) or "_"]
        for j, token in enumerate(translation.tokens)
    ]
    text = " ".join(translation.text.split()) if rows else "-EMPTY-"
    lines = [comment for comment in comments if not _OF_L1.match(comment)] + [f"# text = {text}"]
    lines += ["\t".join(row) for row in rows or [["1", "-EMPTY-", *"________"]]]
    return "\n".join(lines) + "\n\n"


def _arcs(words: Sequence[Sequence[str]], translation: Translation) -> dict[int, tuple[str, str]]:
    """Each L1 word has one partner at most, so the arcs still form no cycle."""
    partners = translation.partners()
    ids = {"0": "0"} | {words[i][0]: str(j + 1) for i, j in partners.items()}
    return {j: (ids[words[i][_HEAD]], words[i][_DEPREL]) for i, j in partners.items() if words[i][_HEAD] in ids}


def _notes(words: Sequence[Sequence[str]], translation: Translation) -> list[list[str]]:
    """The parts of each L2 word's MISC."""
    given = [dict(part.partition("=")[::2] for part in word[_MISC].split("|")) for word in words]
    notes: list[list[str]] = [[] for _ in translation.tokens]
    for key in sorted({key for misc in given for key in misc}):
        tags = [misc.get(key, "O") for misc in given]
        if all(map(is_span_tag, tags)) and (key.lower() in _ENTITY_KEYS or any("-" in tag for tag in tags)):
            writes_outside = all(key in misc for misc in given)
            for note, tag in zip(notes, project_bio(tags, translation), strict=True):
                if writes_outside or tag != "O":
                    note.append(f"{key}={tag}")
    for note, has_space in zip(notes[:-1], translation.spaces(), strict=False):
        if not has_space:
            note.append("SpaceAfter=No")
    return notes
