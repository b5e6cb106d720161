from pathlib import Path

import pytest


@pytest.fixture
def senses(embedalign, model, files):
    files(text="The red CAR.\n\nno such word\nun café, a car\n".encode("latin-1"))
    return lambda *arguments: embedalign("senses", "--model", model, "-i", "text", "--encoding", "latin-1", *arguments)


def test_the_page_has_each_line_with_the_word_and_is_never_overwritten(senses):
    assert senses("car", "--raw", "--senses", 2, "-o", "page.html")[:2] == (0, [])
    page = Path("page.html").read_text(encoding="utf-8")
    assert "The red <mark>CAR</mark> . <small>line 1<" in page and "café , a <mark>car</mark>  <small>line 4<" in page
    status, _, messages = senses("car", "-o", "page.html")
    assert status == 2 and "exists" in messages and Path("page.html").read_text(encoding="utf-8") == page


def test_a_word_that_does_not_occur_leaves_no_file(senses):
    status, _, messages = senses("ca", "-o", "page.html")
    assert status == 2 and "'ca' is not a token of the text" in messages and not Path("page.html").exists()


@pytest.mark.slow
def test_a_browser_runs_nothing_of_the_text_and_follows_the_colour_scheme(senses, files, chromium):
    files(text="a <script> alert(1) </script> </title></svg><img> b\n")
    html, papers = "\n".join(senses("<script>")[1]), set()
    for scheme in ("light", "dark"):
        page = chromium.new_page(color_scheme=scheme, viewport={"width": 360, "height": 640})
        page.set_content(html)
        assert (page.title(), page.inner_text("mark")) == ("Senses of <script>", "<script>")
        assert page.locator("script, img").count() == 0 and page.locator("ellipse").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        papers.add(page.evaluate("getComputedStyle(document.querySelector('rect')).fill"))
    assert len(papers) == 2
