import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyro_embedalign import Alignment, InputError, Span, project
from pyro_embedalign.tools.labels.projection import projection_score
from pyro_embedalign.tools.labels.tags import bio_tags, spans_of


@pytest.mark.parametrize(
    "links, expected",
    [
        ([(0, 1), (1, 0)], (0, 2)),  # reordered
        ([(0, 0), (1, 3)], (0, 4)),  # over two unlinked words
        ([(0, 0), (0, 1), (1, 9)], (0, 2)),  # but not to a stray link
        ([(0, 0), (2, 1), (1, 2), (1, 3)], (2, 4)),  # nor over another word's translation
        ([(2, 0)], None),
    ],
)
def test_a_span_goes_where_most_of_its_links_are(links, expected):
    assert project([(0, 2, "X")], links) == [expected and Span(*expected, "X")]


def test_the_surer_of_two_spans_gets_a_word_that_both_want():
    spans, links = [(0, 1, "A"), (1, 2, "B")], Alignment({(0, 0): 0.6, (1, 0): 0.9})
    assert project(spans, links) == [None, (0, 1, "B")]
    assert project(spans, links, overlap=True) == [(0, 1, "A"), (0, 1, "B")]


@pytest.mark.parametrize(
    "scores, expected",
    [
        ({(0, 0): 1, (1, 1): 1, (2, 2): 0.1}, 1),
        ({(0, 0): 0.6, (1, 1): 0.8}, 0.7),  # doubtful links
        ({(0, 0): 1}, 0.5),  # words with none
        ({(0, 0): 1, (1, 1): 1, (1, 5): 1, (5, 0): 1}, 0.5),  # links that leave either span
        ({}, 0),
    ],
)
def test_a_projection_scores_lower_for_each_kind_of_doubt(scores, expected):
    assert projection_score(Span(0, 2, "X"), Span(0, 2, "X"), Alignment(scores)) == pytest.approx(expected)


@pytest.mark.parametrize("first, second, end", [(0.95, 0.6, 1), (0.95, 0.85, 2), (0.6, 0.55, 1)])
def test_a_words_second_link_extends_a_span_only_if_it_is_sure(first, second, end):
    assert project([(0, 1, "X")], Alignment({(0, 0): first, (0, 1): second})) == [(0, end, "X")]


def test_an_empty_span_is_refused():
    with pytest.raises(InputError, match="start < end"):
        project([(1, 1, "X")], [])


TAGS = st.sampled_from(["O", *(f"{kind}-{label}" for kind in "BIES" for label in "XY")])


@settings(max_examples=200)
@given(l1_tags=st.lists(TAGS, min_size=1, max_size=9), n=st.integers(1, 9), data=st.data())
def test_any_tags_and_links_give_valid_bio_that_reads_back(l1_tags, n, data):
    m, spans = len(l1_tags), spans_of(l1_tags)
    link = st.tuples(st.integers(0, m - 1), st.integers(0, n - 1))
    links = data.draw(st.dictionaries(link, st.floats(0, 1, exclude_min=True), max_size=12))
    placed = project(spans, Alignment(links))
    tags = bio_tags([span for span in placed if span], n)
    assert len(tags) == n and spans_of(tags) == sorted(span for span in placed if span)
    assert all(before[2:] == tag[2:] for before, tag in zip(["O", *tags], tags, strict=False) if tag[0] == "I")
    for source, target in zip(spans, placed, strict=True):
        ends = {target.start, target.end - 1} if target else set()
        assert ends <= {j for i, j in links if source.start <= i < source.end}
    assert project(spans, [(i, i) for i in range(m)]) == spans
