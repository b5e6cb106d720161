from collections import Counter

import pytest

from pyro_embedalign import InputError, Review, load, train
from pyro_embedalign.links.files import format_links
from pyro_embedalign.text import sample
from pyro_embedalign.tools.review import survey
from pyro_embedalign.tools.review.gold_file import Conflict
from tests.tools.review.conftest import PAIRS


def in_order(review, order, **options):
    seen = []
    while (k := review.next(order, skip=seen, **options)) is not None:
        seen.append(k)
    return seen


def test_the_default_order_is_a_fixed_shuffle_with_long_pairs_last_and_empty_ones_left_out(aligner, tmp_path):
    pairs = [(["car"] * 151, ["voiture"]), ("alone", ""), *PAIRS]
    with Review(aligner, pairs, tmp_path / "gold") as review:
        first, *rest = in_order(review, "teach")
        review.accept(first, "0-0")
    assert rest[-1] == 0 and rest[:-1] != sorted(rest[:-1]) and sorted([first, *rest]) == [0, *range(2, 32)]
    with Review(aligner, pairs, tmp_path / "gold") as review:
        assert in_order(review, "teach") == rest


def test_the_texts_order_passes_reviewed_and_skipped_pairs_and_comes_round(review):
    review.accept(4, [])
    assert [review.next("text", after=after, skip=[5, 99]) for after in (None, 2, 3, 29)] == [0, 3, 6, 0]


def test_the_worst_pair_has_the_lowest_sentence_score(review, aligner):
    scores = [alignment.sentence_score for alignment in aligner.align(PAIRS)]
    assert [scores[k] for k in in_order(review, "worst")] == pytest.approx(sorted(scores), abs=1e-4)


@pytest.mark.parametrize("word, side", [("the", 0), ("la", 1)])
def test_a_search_counts_the_links_of_the_pairs_surveyed_so_far(word, side, aligner, tmp_path, monkeypatch):
    def translations(pairs):
        ends = [(PAIRS[k][0][i], PAIRS[k][1][j]) for k in pairs for i, j in links[k]]
        return Counter(both[1 - side] for both in ends if both[side] == word)

    monkeypatch.setattr(survey, "_PART", 7)
    links = [alignment.links for alignment in aligner.align(PAIRS)]
    having = [k for k, pair in enumerate(PAIRS) if word in pair[side]]
    with Review(aligner, PAIRS, tmp_path / "gold") as review:
        assert having and in_order(review, "search", word=f" {word.upper()}") == having
        assert dict(review.usage(word).translations) == translations(review.survey.order[:7])
        while review.survey.extend():
            pass
        links[having[0]] = [(PAIRS[having[0]][0].index(word), 1) if side == 0 else (1, PAIRS[having[0]][1].index(word))]
        review.accept(having[0], links[having[0]])
        assert dict(review.usage(word).translations) == translations(having)
        assert review.next("search", word="yeti") is None and review.usage("yeti").translations == []


def test_a_draft_has_the_suggested_links_and_then_the_saved_ones(review, aligner):
    draft, (alignment,) = review.draft(3), aligner.align(PAIRS[3:4])
    assert (draft.l1, draft.saved, sorted(draft.links.sure)) == (list(PAIRS[3][0]), None, alignment.links)
    assert draft.probabilities.items() >= alignment.scores.items()
    review.accept(3, [], corrections=4)
    draft = review.draft(3)
    assert (draft.links.possible, draft.saved, draft.corrections) == (set(), "", 4)


def test_a_pair_is_changed_only_by_one_who_has_seen_it(review):
    review.accept(0, "0-0")
    with pytest.raises(Conflict):
        review.accept(0, "1-1")
    with pytest.raises(Conflict):
        review.withdraw(0, replaces="1-1")
    review.accept(0, "0?1", replaces="0-0")
    assert review.draft(0).saved == "0?1"


@pytest.mark.parametrize("index, links, cause", [(30, "", "no line 31"), (-1, "", "no line 0"), (0, "0-99", "outside")])
def test_links_that_fit_no_pair_are_refused(review, index, links, cause):
    with pytest.raises(InputError, match=cause):
        review.accept(index, links)
    assert not review.reviewed


def test_a_refused_file_is_not_left_locked(aligner, tmp_path):
    (tmp_path / "gold").write_text("99-0\n")
    with pytest.raises(InputError, match="line 1") as kept:
        Review(aligner, PAIRS, tmp_path / "gold")
    (tmp_path / "gold").write_text("0-0\n")
    with Review(aligner, PAIRS, tmp_path / "gold") as review:
        assert kept.traceback and list(review.reviewed) == [0]


def test_lines_have_every_accepted_link_whether_or_not_the_aligner_finds_it(review, aligner):
    assert (0, 0) in aligner.align(PAIRS[:1])[0].links
    review.accept(0, "0?0 0?2 1-0")
    review.accept(1, [])
    lines = list(review.lines())
    assert lines == ["0?0 0?2 1-0", "", *map(str, review.aligner.align(PAIRS[2:]))]


@pytest.mark.slow
def test_it_learns_a_convention_saves_it_and_forgets_withdrawn_pairs(tmp_path):
    """Here the reviewer never links "the"."""

    def articles(aligner):
        return sum(
            x[i] == "the" for (x, _), found in zip(pairs, aligner.align(pairs), strict=True) for i, _ in found.links
        )

    gold = sample.generate(300, 0)
    pairs = [(pair.l1, pair.l2) for pair in gold]
    start = train(pairs, counts_only=True, progress=False)
    before, many = [alignment.scores for alignment in start.align(pairs)], articles(start)
    with Review(start, pairs, tmp_path / "gold") as review:
        for k, pair in enumerate(gold[:20]):
            review.accept(k, format_links((i, j) for i, j in pair.links if pair.l1[i] != "the"))
        review.save(tmp_path / "model")
        assert articles(load(tmp_path / "model")) == articles(review.aligner) < many / 10
        with pytest.raises(InputError, match="model"):
            review.save(tmp_path / "model")

        for k in range(20):
            review.withdraw(k, replaces=review.draft(k).saved)
        assert [alignment.scores for alignment in review.learn().align(pairs)] == before
        assert not review.reviewed and not review.file.notes.recent and not (tmp_path / "gold").read_text().strip()
