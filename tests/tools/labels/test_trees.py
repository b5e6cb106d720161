"""CoNLL-U comes out as a whole tree, whatever the links leave out."""

import random

import pytest

from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.tools.labels.conll import read_conll
from pyro_embedalign.tools.labels.projection import Translation

GUESSED = "GuessedHead=Yes"
# The old dog sleeps .
TREE = [("DET", 3, "det"), ("ADJ", 3, "amod"), ("NOUN", 4, "nsubj"), ("VERB", 0, "root"), ("PUNCT", 4, "punct")]


@pytest.fixture
def project(tmp_path):
    """Gives the L2 rows. Each L1 word is its tag, head and relation, and perhaps its MISC."""

    def run(words, l2, scores, min_score=0.0):
        lines = [
            f"{k}\tw{k}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t{''.join(misc) or '_'}\n"
            for k, (tag, head, relation, *misc) in enumerate(words, 1)
        ]
        (tmp_path / "labels").write_text("".join(lines))
        file = read_conll(tmp_path / "labels")
        (sentence,) = file
        translation = Translation(sentence.tokens, l2, l2.split(), Alignment(scores), min_score)
        output = "".join(file.write([(sentence, translation)]))
        return [line.split("\t") for line in output.splitlines() if line and not line.startswith("#")]

    return run


def scored(links):
    """Each link is a little less sure than the one before it."""
    return {tuple(map(int, link.split("-"))): 1 - k / 100 for k, link in enumerate(links.split())}


def arcs(rows):
    """Each head and relation, with a ? for a guess."""
    return " ".join(f"{row[6]}:{row[7]}{'?' * (GUESSED in row[9])}" for row in rows)


@pytest.mark.parametrize(
    "l2, links, wanted",
    [
        ("le chien ne dort pas .", "0-0 2-1 3-3 4-5", "2:det 4:nsubj 4:dep? 0:root 4:dep? 4:punct"),
        ("et le chien dort", "0-1 2-2 3-3", "3:dep? 3:det 4:nsubj 0:root"),
        ("dort le chien !", "0-1 2-2 3-0", "0:root 3:det 1:nsubj 1:dep?"),
        ("le vieux dort", "0-0 1-1 3-2", "3:dep? 3:dep? 0:root"),
        ("le chien dort .", "0-0 2-1 4-3", "2:det 0:root? 2:dep? 2:dep?"),
        ("dort .", "4-1", "0:root? 1:dep?"),
        ("a chien dormi", "2-1 3-2 3-0", "3:dep? 3:nsubj 0:root"),
        ("« oui »", "", "2:dep? 0:root? 2:dep?"),
        ("", "", "0:root?"),
    ],
    ids=[
        "unlinked words",
        "never under an article",
        "a final mark",
        "an unlinked head",
        "an unlinked root",
        "only punctuation is linked",
        "two words for one",
        "no links",
        "no translation",
    ],
)
def test_a_head_that_the_links_do_not_give_is_guessed(l2, links, wanted, project):
    assert arcs(project(TREE, l2, scored(links))) == wanted


def test_a_guess_stays_marked_when_it_is_projected_again(project):
    words = [("X", 2, "dep", GUESSED), ("VERB", 0, "root")]
    assert arcs(project(words, "a b", scored("0-1 1-0"))) == "0:root 1:dep?"


def test_an_unlinked_word_has_the_tag_x(project):
    assert [row[3] for row in project(TREE, "il dort", scored("3-1"))] == ["X", "VERB"]


def test_a_sentence_that_was_never_parsed_gets_no_tree(project):
    assert arcs(project([("NOUN", "_", "_"), ("VERB", "_", "_")], "a b c", scored("0-0 1-1"))) == "_:_ _:_ _:_"


def random_words(rng, is_damaged):
    size = rng.randint(1, 12)
    order = rng.sample(range(1, size + 1), size)
    heads = {k: rng.choice(order[:n]) if n else 0 for n, k in enumerate(order)}
    relations = ["nsubj", "obj", "det", "aux:pass", "punct"]
    if is_damaged:  # cycles, several roots or none, and heads that are missing
        heads |= {k: rng.choice(["_", 0, 99, *order]) for k in order[1:] if rng.random() < 0.5}
        heads[order[0]] = rng.choice([0, *order])
        relations += ["_", "root"]
    return [("NOUN", heads[k], rng.choice(relations) if heads[k] else "root") for k in sorted(heads)]


@pytest.mark.parametrize("is_damaged", [False, True])
def test_any_links_give_one_whole_tree(is_damaged, project):
    rng = random.Random(0)
    for _ in range(500):
        words, tokens = random_words(rng, is_damaged), rng.choices(["mot", "."], k=rng.randint(1, 12))
        links = [(rng.randrange(len(words)), rng.randrange(len(tokens))) for _ in range(rng.randint(0, 14))]
        rows = project(words, " ".join(tokens), {link: rng.random() for link in links}, rng.choice([0, 0, 0.3]))

        heads = {int(row[0]): int(row[6]) for row in rows}
        assert [row[1] for row in rows] == tokens and list(heads.values()).count(0) == 1
        for word in heads:
            for _ in heads:
                word = word and heads[word]
            assert word == 0
        for j, (_, _, _, tag, _, _, head, relation, _, misc) in enumerate(rows):
            assert "_" not in (tag, relation) and (relation == "root") == (head == "0")
            if GUESSED in misc:
                assert relation in ("dep", "root")
            elif not is_damaged:  # an arc that is not marked is the image of one in L1
                l1_heads = {0} if head == "0" else {i + 1 for i, k in links if k == int(head) - 1}
                assert any(words[i][1] in l1_heads and words[i][2] == relation for i, k in links if k == j)
