"""Whatever the tags and the links, the text is untouched and every tag comes out once, under its own parent."""

import random
import re
from xml.etree import ElementTree

import pytest

from pyro_embedalign import Alignment, project_markup, strip_markup
from pyro_embedalign.text.tokenizers import Tokenization

WORDS = ["a", "bb", "EU-Staat", "x-y-z", "l’ami", "音乐", "CO2", "e\u0301", "😀", ".", ",", "&amp;", "&#233;", "\xad"]
SPACES = [" ", " ", " ", "", "  ", "\xa0", "\t"]
TAG = re.compile(r"<[^<>]+>")


def text(rng, most):
    return "".join(rng.choice(SPACES) + rng.choice(WORDS) for _ in range(rng.randint(0, most))) + rng.choice(SPACES)


def tagged(rng, ids, depth):
    parts = [text(rng, 2) * rng.randint(0, 1)]
    for _ in range(rng.randint(0, depth)):
        name, number = rng.choice("gbx"), next(ids)
        ending = "/>" if rng.random() < 0.3 else f">{tagged(rng, ids, depth - 1)}</{name}>"
        parts += [f'<{name} id="{number}"{ending}', text(rng, 2) * rng.randint(0, 1)]
    return "".join(parts)


def parents(line):
    root = ElementTree.fromstring(f"<root>{line}</root>")
    return {child.get("id"): parent.get("id") for parent in root.iter() for child in parent}


def check(seed):
    rng, cut = random.Random(seed), Tokenization("raw").l1
    l1, l2 = tagged(rng, iter(range(1000)), 3), text(rng, 12) + rng.choice(["", "", "< 3", "<i>"])
    escaped = l2.replace("<", "&lt;")
    m, n, density = len(cut(strip_markup(l1))), len(cut(strip_markup(escaped))), rng.choice([0, 0.1, 0.3, 1])
    scores = {(i, j): rng.random() for i in range(m) for j in range(n) if rng.random() < density}

    found = project_markup(l1, l2, Alignment(scores))

    assert TAG.sub("", found) == escaped, seed
    assert sorted(TAG.findall(found)) == sorted(TAG.findall(l1)), seed
    assert parents(found) == parents(l1), seed  # parsing also fails on a tag inside an entity


@pytest.mark.parametrize("seeds", [range(200), pytest.param(range(200, 4000), marks=pytest.mark.slow)])
def test_random_tags_and_links_give_sound_lines(seeds):
    for seed in seeds:
        check(seed)
