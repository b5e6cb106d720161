import os
import subprocess
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

from pyro_embedalign.text.sample import generate

PAIRS = generate(2000, seed=0)


def translations(word):
    return {l2[j] for l1, l2, links in PAIRS for i, j in links if l1[i] == word}


def test_the_seed_decides_the_pairs():
    assert len(PAIRS) == 2000
    assert generate(50, seed=0) == PAIRS[:50] != generate(50, seed=1)


def test_the_hash_seed_does_not_matter():
    code = "from pyro_embedalign.text.sample import generate; print(ascii(generate(50, 0)))"
    for hash_seed in "12":
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        output = subprocess.check_output([sys.executable, "-c", code], env=env, cwd=Path(__file__).parents[2])
        assert output.decode().strip() == ascii(PAIRS[:50])


def test_vocabulary_and_lengths():
    words = {word for pair in PAIRS for word in pair.l1}
    assert 80 <= len(words) <= 130
    assert {"the", "doctor", "buys", "a", "red", "car"} <= words
    for l1, l2, _ in PAIRS:
        assert 4 <= len(l1) <= 12 and 4 <= len(l2) <= 12
        assert all(word.isalpha() and word.islower() for word in l1 + l2)


def test_links_are_in_range_and_cover_every_word_but_does():
    for l1, l2, links in PAIRS:
        assert {i for i, _ in links} == {i for i, word in enumerate(l1) if word != "does"}
        assert sorted(j for _, j in links) == list(range(len(l2)))


@pytest.mark.parametrize(("adjective", "offset"), [("red", -1), ("big", 1)])
def test_the_adjective_decides_which_side_the_french_noun_is_on(adjective, offset):
    found = {(i + 1, j + offset) in links for l1, _, links in PAIRS for i, j in links if l1[i] == adjective}
    assert found == {True}


def test_not_is_linked_to_both_words_around_the_verb():
    negated = [pair for pair in PAIRS if "not" in pair.l1]
    assert negated
    for l1, l2, links in negated:
        i, j = l1.index("not"), l2.index("ne")
        assert l2[j + 2] == "pas" and l2[j + 3] not in ("un", "une")
        assert {(i, j), (i + 1, j + 1), (i, j + 2)} <= links


@pytest.mark.parametrize(
    ("first", "second", "french"),
    [
        ("car", "automobile", {"voiture"}),
        ("doctor", "physician", {"médecin"}),
        ("big", "large", {"grand", "grande"}),
        ("buys", "purchases", {"achète"}),
    ],
)
def test_synonyms_share_a_translation(first, second, french):
    assert translations(first) == translations(second) == french


@pytest.mark.parametrize(
    ("word", "senses"),
    [
        ("bank", {"shore": "rive", "lender": "banque"}),
        ("paper", {"newspaper": "journal", "sheet": "feuille"}),
        ("bill", {"invoice": "facture", "banknote": "billet"}),
    ],
)
def test_the_previous_word_decides_the_sense(word, senses):
    assert translations(word) == set(senses.values())
    assert all(translations(synonym) == {french} for synonym, french in senses.items())
    seen = {(l1[i - 1], l2[j]) for l1, l2, links in PAIRS for i, j in links if l1[i] == word}
    assert len(seen) == len(dict(seen))


def test_french_agrees_in_gender_and_needs_no_elision():
    bigrams = {bigram for pair in PAIRS for bigram in pairwise(pair.l2)}
    assert {("la", "voiture"), ("voiture", "verte"), ("le", "vélo"), ("vélo", "vert")} <= bigrams
    assert not {("le", "voiture"), ("voiture", "vert"), ("la", "vélo"), ("vélo", "verte")} & bigrams
    assert not [b for a, b in bigrams if a in ("le", "la", "ce", "ma", "ne") and b[0] in "aeéiouh"]


def test_verbs_take_plausible_objects():
    eaten = {word for l1, _, _ in PAIRS if "eats" in l1 for word in l1[l1.index("eats") :]}
    assert "cake" in eaten and not {"car", "doctor", "book"} & eaten


def test_a_sentence_repeats_no_determiner():
    assert max(pair.l1.count(word) for pair in PAIRS for word in ("the", "a", "this", "my")) == 1


def test_ibm_model_1_learns_the_links():
    table = defaultdict(lambda: 1.0)
    for _ in range(5):
        counts, totals = Counter(), Counter()
        for l1, l2, _ in PAIRS:
            for french in l2:
                norm = sum(table[english, french] for english in l1)
                for english in l1:
                    counts[english, french] += table[english, french] / norm
                    totals[english] += table[english, french] / norm
        table = {key: count / totals[key[0]] for key, count in counts.items()}
    hits = [table[l1[i], l2[j]] == max(table[e, l2[j]] for e in l1) for l1, l2, links in PAIRS for i, j in links]
    assert sum(hits) / len(hits) > 0.95
