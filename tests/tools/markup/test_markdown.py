import html
import random
import re
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from pyro_embedalign import Alignment, project_markup, strip_markup
from pyro_embedalign.text.tokenizers import Tokenization

render = MarkdownIt("commonmark").enable("strikethrough").render


def project(l1, l2, pharaoh):
    return project_markup(l1, l2, [tuple(map(int, link.split("-"))) for link in pharaoh.split()], markdown=True)


@pytest.mark.parametrize(
    ("l1", "l2", "pharaoh", "expected"),
    [
        ("a **green** tea", "un thé vert", "0-0 1-2 2-1", "un thé **vert**"),
        ("a ***green*** ~~tea~~", "un thé vert", "0-0 1-2 2-1", "un ~~thé~~ ***vert***"),
        ('[_green_ tea](<a b> "t") now', "là thé vert", "0-2 1-1 2-0", 'là [thé _vert_](<a b> "t")'),
        ("[green][1] tea[^2] is", "thé vert est", "0-1 1-0 2-2", "thé[^2] [vert][1] est"),
        ("<i>green</i> tea![cup](a.png)", "thé vert", "0-1 1-0", "thé <i>vert</i>![cup](a.png)"),
        ("call `f(*a, <b>)` now", "appelez donc f(*a, <b>)", "", "appelez donc `f(*a, <b>)`"),
        ("`` a`b `` is", "voici a`b", "", "voici `` a`b ``"),
        ("see <https://a.org/x_y>", "https://a.org/x_y dit", "", "<https://a.org/x_y> dit"),
        ("> 1. **green** tea  ", "thé vert", "0-1 1-0", "> 1. thé **vert**  "),
        ("- [ ] green **tea**\\", "* [ ] vert thé\\", "0-0 1-1", "* [ ] vert **thé**\\"),
        ("a_b_c 2 * 3 a[i][j] **tea**", "a_b_c 2 * 3 [thé]", "", "a_b_c 2 * 3 [**thé**]"),
        ("I like _music_", "我喜欢音乐", "2-2", "我喜欢*音乐*"),
        ('**"music"** is', "「音楽」です", "0-0 1-1 2-2 3-3", "<strong>「音楽」</strong>です"),
        ("**tea** or", "thé *ou* &amp; <i>", "0-0", r"**thé** \*ou\* &amp; \<i>"),
        ("May **first**", "1. Mai", "0-2 1-0", "**1**. Mai"),
        ("**May** first", "1. Mai", "0-2 1-0", r"1\. **Mai**"),
        ("Go [here](u)", "Allez!ici", "0-0 1-2", r"Allez\![ici](u)"),
        ("[tea](en) is", "[thé](fr) est", "", "[thé](fr) est"),
    ],
)
def test_marks_follow_their_words(l1, l2, pharaoh, expected):
    assert project(l1, l2, pharaoh) == expected


def test_the_text_to_align():
    assert strip_markup(r"## a \*b\* `c\*` &amp; [d](e) ![f](g)", markdown=True) == r"a *b* c\* & d "


WORDS = ["a", "bb", "x-y", "音乐", "。", "(", ")", "!", "_", "1.", "#", "]", "[", "é"]
MARKS = [("*", "*"), ("**", "**"), ("_", "_"), ("__", "__"), ("~~", "~~"), ("`", "`"), ("[", "](u)"), ("**_", "_**")]


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 1500), marks=pytest.mark.slow)])
def test_whatever_the_links_commonmark_reads_the_same_elements_and_the_translation(seeds):
    cut = Tokenization("raw").l1
    for seed in seeds:
        rng = random.Random(seed)
        l1 = " ".join(f"w {start}v{end}" for start, end in rng.choices(MARKS, k=rng.randint(1, 3)))
        l2 = rng.choice(["", "1. ", "# "]) + "".join(rng.choice(["", " "]) + word for word in rng.choices(WORDS, k=6))
        l2 = l2.strip() + rng.choice(["", " 2*3", " <q>"])
        m, n = len(cut(strip_markup(l1, markdown=True))), len(cut(l2))
        scores = {(i, j): rng.random() for i in range(m) for j in range(n) if rng.random() < 0.2}

        found = project_markup(l1, l2, Alignment(scores), markdown=True)

        if found != l2:  # or else it had marks of its own
            page, tag = render(found).replace("del>", "s>"), re.compile("<[^<>]*>")
            assert Counter(tag.findall(page)) == Counter(tag.findall(render(l1))), (l1, l2, found)
            assert html.unescape(tag.sub("", page)).strip() == l2, (l1, l2, found)
