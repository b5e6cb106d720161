"""The page in a real browser. It skips without Chromium."""

import io

import matplotlib.image
import pytest

from pyro_embedalign.cli import main

SCRIPT = "<script>document.title='ran'</script>"


@pytest.fixture(scope="module")
def page(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "text").write_text(
        f'{SCRIPT} b c ||| x "><img/src=x> z\nAda came home ||| Ada חזרה הביתה\n', encoding="utf-8"
    )
    (folder / "links").write_text("0-0:1.0 1-1:0.3\n0-0 1-1 2-2\n")
    (folder / "gold").write_text("0-0 2?2\n")
    main(
        [
            "show",
            *(
                f"--{flag}={folder / name}"
                for flag, name in [("input", "text"), ("links", "links"), ("gold", "gold"), ("output", "page.html")]
            ),
        ]
    )
    tab = chromium.new_page()
    tab.requests = []
    tab.on("request", lambda request: tab.requests.append(request.url))
    tab.goto((folder / "page.html").as_uri())
    return tab


def colour(page, cell):
    """Near the cell's corner, away from any dot or frame."""
    box = page.locator("td").nth(cell).bounding_box()
    image = matplotlib.image.imread(io.BytesIO(page.screenshot()))
    return tuple(image[int(box["y"]) + 6, int(box["x"]) + 6, :3])


def test_markup_in_a_sentence_is_text(page):
    assert page.title() == "Word links" and page.locator("script, img").count() == 0
    assert page.locator("tbody th").first.text_content() == SCRIPT
    assert len(page.requests) == 1


def test_cells_are_shaded_by_probability_and_framed_by_gold(page):
    page.mouse.move(0, 0)
    assert sum(colour(page, 0)) < sum(colour(page, 4)) < sum(colour(page, 1)) == 3
    styles = page.locator("td").evaluate_all("cells => cells.map(cell => getComputedStyle(cell).outlineStyle)")
    assert styles[:9] == ["solid", *["none"] * 7, "dashed"]


def test_hovering_lights_the_row_and_the_column(page):
    page.locator("td").nth(1).hover()
    assert [sum(colour(page, cell)) < 3 for cell in (2, 7, 3)] == [True, True, False]


def test_right_to_left_text_runs_leftward(page):
    def lefts(table):
        return [cell.bounding_box()["x"] for cell in page.locator("thead").nth(table).locator("bdi").all()]

    assert lefts(0) == sorted(lefts(0)) and lefts(1) == sorted(lefts(1), reverse=True)
    assert page.locator("section p").evaluate_all("lines => lines.map(p => p.dir)") == ["ltr", "ltr", "ltr", "rtl"]
