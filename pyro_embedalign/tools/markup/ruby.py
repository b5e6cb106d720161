"""Links from another tool, which may have taken the readings of ruby for words of the text."""

from collections.abc import Iterable
from itertools import accumulate

from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.links.files import Link
from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokenizers import Tokenizer
from pyro_embedalign.tools.markup.segments import Segment


def with_readings(segment: Segment) -> str:
    """The text as it is if only the tags themselves are removed."""
    return "".join(text for text, _ in _stretches(segment))


def counts_readings(segment: Segment, links: Iterable[Link], tokenize: Tokenizer) -> bool:
    """Whether the segment has readings, and the links go past its last token."""
    if not any(tag.reading for tag in segment.tags):
        return False
    return max((i for i, _ in links), default=-1) >= len(tokenize(segment.text))


def without_readings(segment: Segment, alignment: Alignment) -> Alignment:
    """Moves an alignment of the text `with_readings` onto the segment's own text."""
    in_reading = (is_reading for text, is_reading in _stretches(segment) for _ in text)
    kept_before = [0, *accumulate(not is_reading for is_reading in in_reading)]
    tokens, new_index = list[str](), {}
    for i, (start, end) in enumerate(offsets_of(alignment.l1, with_readings(segment))):
        if token := segment.text[kept_before[start] : kept_before[end]]:
            new_index[i] = len(tokens)
            tokens.append(token)
    scores = {(new_index[i], j): score for (i, j), score in alignment.scores.items() if i in new_index}
    return Alignment(scores).of(tokens, alignment.l2)


def _stretches(segment: Segment) -> list[tuple[str, bool]]:
    """The text in order, with whether each stretch is a reading."""
    stretches, done = [], 0
    for tag in segment.tags:
        stretches += [(segment.text[done : tag.at], False), (tag.reading, True)]
        done = tag.at
    return [*stretches, (segment.text[done:], False)]
