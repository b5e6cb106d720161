import json

import pytest


@pytest.fixture
def score(embedalign, tmp_path):
    def run(gold, links, *flags):
        (tmp_path / "gold").write_text(gold)
        (tmp_path / "links").write_text(links)
        return embedalign("score", tmp_path / "gold", tmp_path / "links", *flags)

    return run


@pytest.mark.parametrize(
    "gold, flags",
    [
        ("0-0 1-1 1?2\n", []),
        ("0-0 1-1 2p1\n", ["--flip"]),
        ("1-1 2-2 2?3\n", ["--one-based"]),
        ("1 1 1 S\n1 2 2 S\n1 2 3 P\n", []),
    ],
)
def test_each_kind_of_gold_file(score, gold, flags):
    expected = ["aer\t40.00", "precision\t66.67", "recall\t50.00", "f1\t57.14"]
    assert score(gold, "0-0:0.9 1-2:0.8 2-2:0.6\n", *flags)[:2] == (0, expected)


def test_gold_links_for_the_first_or_the_last_lines(score):
    _, lines, messages = score("0-0\n", "0-0\n5-5\n", "--json")
    assert json.loads(lines[0])["aer"] == 0 and not messages
    assert json.loads(score("0-0\n", "0-0\n5-5\n", "--json", "--last")[1][0])["aer"] == 100


@pytest.mark.parametrize("flags, precision", [([], 50), (["--skip-empty"], 100)])
def test_pairs_with_no_gold_links_can_be_skipped(score, flags, precision):
    _, lines, _ = score("\n0-0\n\n1?1\n", "5-5\n0-0\n6-6\n1-1\n", "--json", *flags)
    assert json.loads(lines[0])["precision"] == precision and json.loads(lines[0])["recall"] == 100


def test_skipping_empty_pairs_keeps_the_last_lines_in_step(score):
    _, lines, _ = score("\n0-0\n", "0-1\n5-5\n0-0\n", "--json", "--skip-empty", "--last")
    assert json.loads(lines[0])["aer"] == 0
    assert "has no links" in score("\n\n", "0-0\n0-0\n", "--skip-empty")[2]


@pytest.mark.parametrize("gold, flag", [("1-0 3-1\n", "--flip"), ("1-2 2-4\n", "--one-based")])
def test_a_missing_or_needless_flag_is_refused(score, gold, flag):
    status, lines, messages = score(gold, "0-1 1-3\n")
    assert (status, lines) == (2, []) and f"check {flag}" in messages
    assert score("1-2 2-4\n", "1-2 2-4\n", flag)[0] == 2
    assert score(gold, "0-1 1-3\n", flag)[2] == ""


@pytest.mark.parametrize("count, status", [(19, 0), (20, 2)])
def test_a_small_gain_from_flipping_tells_only_on_many_pairs(score, count, status):
    assert score("0-0 2-2 4-4 6-8\n" * count, "0-0 2-2 4-4 8-6\n" * count)[0] == status


def test_gold_links_for_other_lines_are_refused(score):
    lines = [f"{k}-{k}\n" for k in range(0, 180, 3)]
    status, _, messages = score("".join(lines[40:]), "".join(lines))
    assert status == 2 and "add --last" in messages
    for flags in ([], ["--last"]):
        status, _, messages = score("".join(lines[20:40]), "".join(lines), *flags)
        assert status == 2 and "no better than other lines" in messages
    assert score("".join(lines[:20]), "".join(lines))[1][0] == "aer\t0.00"
    assert score("".join(lines[20:40]), "".join(lines[:20]))[1][0] == "aer\t100.00"


def test_too_few_lines_of_links(score):
    status, _, messages = score("0-0\n1-1\n", "0-0\n")
    assert status == 2 and "has 2 pairs" in messages and "has 1" in messages


def test_with_the_text_a_link_outside_its_sentence_is_an_error(score, tmp_path):
    (tmp_path / "text").write_text("a b ||| x y\n")
    status, _, messages = score("1-1 2-2\n", "0-0\n", "-i", tmp_path / "text")
    assert status == 2 and "use --one-based" in messages
