"""`fields` for the formats whose entries have one source and one target."""

from pyro_embedalign.text.formats.fields import Column, Fields, choose, fold
from pyro_embedalign.text.languages import language_code

_ROLES = {"source": 1, "msgid": 1, "target": 2, "msgstr": 2}


def is_reversed(tags: tuple[str, str], fields: Fields | None, name: str) -> bool:
    """Whether `fields` put the target first. `tags` are the two languages, each empty if the file does not say."""
    if fields is None:
        return False
    x, y = (_ROLES.get(fold(str(wanted)), wanted) for wanted in fields)
    return choose([Column(tags[0] or "source"), Column(tags[1] or "target")], (x, y), name) == (1, 0)


def codes(tags: tuple[str, str], reverse: bool) -> tuple[str, str] | None:
    x, y = (language_code(tag) if tag else None for tag in (reversed(tags) if reverse else tags))
    return (x, y) if x and y else None
