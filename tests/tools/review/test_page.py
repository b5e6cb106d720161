"""The review page in a real browser, against a real server. It skips without Chromium.

The tests share a server, so each accepts only lines of its own.
"""

import re

import pytest
from playwright.sync_api import expect

from pyro_embedalign import load
from pyro_embedalign.text import sample

pytestmark = pytest.mark.slow

SCRIPT, IMAGE = "<script>document.title='ran'</script>", '"><img/src=x>'
PLAIN = "the dog sees my cat ||| le chien voit mon chat"
SUGGESTED = {f"{k}-{k}" for k in range(5)}
MARKUP, HEBREW, LONG, HUGE, EMPTY = range(21, 26)
SAMPLE = sample.generate(300, 0)


def joined(pairs):
    return " ||| ".join(" ".join(word for pair in pairs for word in pair[side]) for side in (0, 1))


LINES = [
    *[PLAIN] * 20,
    f"{SCRIPT} dog ||| {IMAGE} chien",
    "Ada came home ||| Ada חזרה הביתה",
    joined(SAMPLE[:8]),
    joined(SAMPLE[:25]),
    "alone ||| ",
    *(joined([pair]) for pair in SAMPLE),
]


class Tab:
    def __init__(self, page):
        self.page, self.find = page, page.locator

    def open(self, address):
        self.page.goto(address)
        return self.idle()

    def idle(self):
        expect(self.find("main")).to_have_attribute("aria-busy", "false")
        return self

    def ready(self):
        """A new pair cannot be accepted at once."""
        expect(self.button("Accept")).to_be_enabled()
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def word(self, side, index):
        return self.find(f'#drawing [data-side="{side}"][data-index="{index}"]')

    def click(self, i, j):
        self.word(0, i).click()
        self.word(1, j).click()

    def press(self, keys):
        """Each key waits for the server's answer to the one before."""
        for key in keys.split():
            self.page.keyboard.press(key)
            self.idle()

    def enter(self, key, text):
        self.press(key)
        self.page.keyboard.type(str(text))
        self.press("Enter")

    def go(self, line):
        self.enter("g", line)
        return self.at(line)

    def at(self, line):
        expect(self.find("h1")).to_have_text(f"Line {line}")
        return self.idle()

    def accept(self):
        self.ready().press("Enter")
        expect(self.find("#note")).to_contain_text("is saved")

    def sent(self):
        """Waits until the server has every edit."""
        while any(cookie["name"].startswith("embedalign-edits") for cookie in self.page.context.cookies()):
            self.page.wait_for_timeout(20)

    def versions(self):
        """The two lists of a conflict, in Pharaoh's form: mine, and theirs."""
        expect(self.find("#versions")).to_be_in_viewport(ratio=1)
        read = "all => all.map(({dataset: {link, kind}}) => kind === 'possible' ? link.replace('-', '?') : link)"
        return [set(self.find(f"#{whose}-links li").evaluate_all(read)) for whose in ("my", "their")]

    def links(self):
        """As drawn, in Pharaoh's form."""
        drawn = self.find("#drawing g:not(.ghost), #drawing td.link").evaluate_all(
            "all => all.map(one => [one.dataset.link, one.classList.contains('possible')])"
        )
        return {link.replace("-", "?") if is_possible else link for link, is_possible in drawn}


@pytest.fixture(scope="module")
def server(chromium, start_server):
    expect.set_options(timeout=60_000)  # the server learns meanwhile, on a machine that may be busy
    return start_server(LINES, "--counts-only")


@pytest.fixture
def open_tab(chromium):
    """No page may raise an error, break its security policy, or ask anything of another address."""
    origins, requests, errors = set(), [], []

    def opened(server, tab=None):
        origins.add(f"http://127.0.0.1:{server.port}/")
        if tab:
            return tab.open(server.address)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        return Tab(page).open(server.address)

    with chromium.new_context(viewport={"width": 1366, "height": 650}) as context:
        context.on("request", lambda request: requests.append(request.url.removeprefix("blob:")))
        yield opened
    assert not errors
    assert requests and all(url.startswith(tuple(origins)) for url in requests)


@pytest.fixture
def tab(open_tab, server):
    return open_tab(server)


def test_correcting_by_mouse(tab, server):
    assert tab.go(1).links() == SUGGESTED and "token" not in tab.page.url
    tab.click(0, 0)
    tab.click(1, 2)
    tab.button("Possible").click()
    tab.find('#l2 [data-index="3"]').click()
    tab.find('#l1 [data-index="4"]').click()
    tab.button("Show the grid").click()
    tab.find('td[data-link="2-2"]').click()
    expect(tab.find("#state")).to_have_text("4 corrections, not saved yet")
    assert server.line(1) == set()
    tab.ready().button("Accept").click()
    expect(tab.find("#note")).to_have_text("Line 1 is saved.")
    assert server.line(1) == {"1-1", "1?2", "3-3", "4-3", "4-4"}
    expect(tab.find("#bars i").last).to_have_attribute("title", "4 corrections")


def test_correcting_by_keyboard(tab, server):
    tab.go(2).press("Space Space ArrowRight Space ArrowRight p End x")
    assert tab.links() == {"1-1", "1?2", "2-2", "3-3"}
    expect(tab.find("#readout")).to_have_text("cat — chat (not linked)")
    tab.press("v Home Space ArrowUp ArrowUp ArrowUp ArrowRight ArrowRight s")
    tab.accept()
    assert server.line(2) == {"1-1", "1-2", "2-2", "3-3", "4-0"}


def test_keys_go_by_their_place_on_other_layouts_and_leave_fields_and_shortcuts_alone(tab):
    tab.go(3).press("Control+x Alt+x f x Escape")
    assert tab.links() == SUGGESTED
    tab.find("#board").dispatch_event("keydown", {"key": "ч", "code": "KeyX"})
    assert tab.links() == SUGGESTED - {"0-0"}


def test_a_doubled_or_held_enter_accepts_one_pair(tab, server):
    tab.page.clock.install(time=0)
    tab.press("o")
    tab.go(4).ready().page.clock.pause_at(3600)
    tab.press("Enter Enter")
    tab.page.keyboard.down("Enter")
    tab.page.clock.resume()
    tab.at(5).ready().page.keyboard.down("Enter")  # a repeat, since it is still down
    tab.page.keyboard.up("Enter")
    tab.press("k")
    assert server.line(4) == SUGGESTED and tab.at(6) and server.line(5) == set()


def test_undo_takes_back_edits_skips_and_accepts(tab, server):
    tab.go(7).press("x ArrowRight p")
    tab.accept()
    tab.press("k z z")
    assert tab.at(7).links() == SUGGESTED - {"0-0", "1-1"} | {"1?1"} and server.line(7) == set()
    tab.press("z z")
    assert tab.links() == SUGGESTED
    expect(tab.button("Undo")).to_be_disabled()


def test_going_back_to_change_a_pair_and_undoing_that(tab, server):
    tab.go(8).press("End x")
    tab.accept()
    tab.press("b")
    expect(tab.at(8).find("#state")).to_have_text("Reviewed")
    tab.press("x")
    tab.accept()
    assert server.line(8) == SUGGESTED - {"0-0", "4-4"}
    expect(tab.find("#bars i").last).to_have_attribute("title", "2 corrections")
    tab.press("z")
    assert server.line(8) == SUGGESTED - {"4-4"}
    expect(tab.find("#bars i").last).to_have_attribute("title", "1 correction")


def test_reloading_keeps_the_pair_its_edits_the_order_and_the_view(tab):
    tab.press("o o")
    tab.go(9).press("x v")
    tab.page.reload()
    assert tab.at(9).links() == SUGGESTED - {"0-0"}
    expect(tab.find("table.links")).to_be_visible()
    expect(tab.find("#order")).to_have_value("worst")
    assert tab.go(10).go(9).links() == SUGGESTED - {"0-0"}
    tab.press("z")
    assert tab.links() == SUGGESTED


@pytest.mark.parametrize("line, choice", [(11, "Take theirs"), (12, "Overwrite with mine")])
def test_two_tabs_cannot_overwrite_each_other_unnoticed(open_tab, server, line, choice):
    first, second = open_tab(server).go(line), open_tab(server).go(line)
    theirs, mine = SUGGESTED - {"0-0"}, SUGGESTED - {"4-4"}
    first.press("x")
    first.accept()
    second.ready().press("End x Enter")
    expect(second.find("#alert")).to_contain_text("NOT saved: another tab")
    assert second.links() == mine and server.line(line) == theirs
    assert second.versions() == [mine, theirs]
    expect(second.find("#versions mark")).to_have_text(["the1 – le1", "cat5 – chat5"])
    second.button(choice).click()
    expect(second.find("#versions")).to_be_hidden()
    if choice == "Take theirs":
        expect(second.find("#state")).to_have_text("Reviewed")
        assert second.links() == server.line(line) == theirs
        second.page.reload()
        second.at(line).press("z")
        assert second.links() == mine and server.line(line) == theirs
        second.accept()
        assert server.line(line) == mine
        second.press("z")
        assert second.at(line).links() == mine and server.line(line) == theirs
    else:
        expect(second.find("#note")).to_contain_text("is saved")
        first.press("z")
        expect(first.find("#alert")).to_contain_text("nothing was undone")
        assert first.links() == server.line(line) == mine


def test_a_killed_server_loses_nothing(open_tab, start_server, model):
    server = start_server([PLAIN] * 3, f"--model={model}")
    tab = open_tab(server).go(1)
    tab.click(0, 4)
    accepted = tab.links()
    tab.accept()
    server.kill()
    assert "0-4" in accepted and server.line(1) == accepted

    line = int(tab.ready().find("h1").text_content().split()[1])
    tab.click(4, 0)
    edited = tab.links()
    tab.press("Enter")
    expect(tab.find("#alert")).to_contain_text("NOT saved")
    server.start()
    tab.press("Enter")
    expect(tab.find("#alert")).to_contain_text("Open the new address")
    assert tab.links() == edited and server.line(line) == set()
    assert tab.open(server.address).at(line).links() == edited
    expect(tab.find("#done")).to_have_text("1 of 3 pairs done")
    tab.accept()
    assert server.line(line) == edited

    fresh = open_tab(server)
    fresh.press("b b")
    assert fresh.at(1).links() == accepted


def test_edits_come_back_after_a_restart_on_another_port(open_tab, start_server):
    server = start_server(LINES, "--counts-only")
    tab, other = open_tab(server), open_tab(server).go(2)
    tab.go(1).press("x ArrowRight p")
    tab.go(2).press("x")
    tab.sent()
    other.press("End x")
    other.sent()
    tab.go(3).press("x")
    tab.sent()
    server.kill()
    tab.press("End p Enter")  # an edit that no server has heard of
    expect(tab.find("#unsent")).to_contain_text("wait in this browser")
    server.start_on_another_port()

    assert open_tab(server, tab).at(3).links() == {"1-1", "2-2", "3-3", "4?4"}
    expect(tab.find("#edited")).to_have_text("3 pairs edited, not accepted")
    expect(tab.find("#done")).to_contain_text("0 of")
    assert not server.gold.read_text().strip()
    tab.accept()
    tab.press("e")
    assert tab.at(1).links() == {"1?1", "2-2", "3-3", "4-4"}
    tab.press("z z")
    assert tab.links() == SUGGESTED

    # Each tab's version of line 2 is there.
    tab.press("e")
    assert tab.at(2).links() == SUGGESTED - {"4-4"}
    tab.accept()
    tab.press("e")
    assert tab.at(2).versions() == [SUGGESTED - {"0-0"}, SUGGESTED - {"4-4"}]
    tab.press("t")
    tab.sent()
    expect(tab.find("#edited")).to_be_hidden()
    assert not server.gold.with_name("gold.review.edits.json").exists()


def test_markup_is_text_in_both_versions_of_a_pair(open_tab, start_server):
    server = start_server([f"{SCRIPT} ||| {IMAGE}"], "--counts-only")
    first, second = open_tab(server), open_tab(server)
    for tab, keys in ((first, "v s"), (second, "v p")):
        tab.press(keys)
    first.accept()
    second.ready().press("Enter")
    assert second.versions() == [{"0?0"}, {"0-0"}]
    expect(second.find("#versions bdi")).to_have_text([SCRIPT, IMAGE] * 2)
    assert second.find("body script, img").count() == 0


def test_what_a_tab_remembers_of_another_text_is_dropped(tab):
    tab.page.route("**/api/edits", lambda route: route.abort())  # so that only the tab has the edit
    tab.go(13).press("x")
    tab.page.context.clear_cookies(name=re.compile("embedalign-edits"))
    tab.page.evaluate("Object.entries(sessionStorage).map(([k, v]) => sessionStorage[k] = v.replaceAll('dog', 'fox'))")
    tab.page.reload()
    assert tab.idle().go(13).links() == SUGGESTED


def test_markup_is_text_wherever_it_shows(tab):
    tab.enter("f", SCRIPT)
    tab.at(MARKUP)
    for _view in ("rows", "grid"):
        expect(tab.word(0, 0)).to_have_text(SCRIPT)
        expect(tab.word(1, 0)).to_have_text(IMAGE)
        for part in ("#l1", "#readout", "#sought"):
            expect(tab.find(part)).to_contain_text(SCRIPT)
        assert tab.page.title() == "Review word links" and tab.find("body script, img").count() == 0
        tab.press("v")


def test_a_search_shows_translations_and_offers_the_skipped_pairs_again(tab):
    tab.enter("f", "horse")
    expect(tab.find("#l1")).to_contain_text("horse")
    expect(tab.find("#found")).to_contain_text(f"{sum('horse' in line.split() for line in LINES)} pairs")
    expect(tab.find("#counts th").first).to_have_text("cheval")
    tab.enter("f", "הביתה")
    tab.at(HEBREW).press("k")
    expect(tab.find("#why")).to_have_text("No pair with this word is left to review. You skipped 1 pair.")
    tab.button("Bring back the skipped pairs").click()
    tab.at(HEBREW).enter("g", EMPTY)
    expect(tab.find("#alert")).to_contain_text("empty side")


def test_rows_and_arrows_follow_a_right_to_left_language(tab):
    def is_leftward():
        return tab.word(1, 0).bounding_box()["x"] > tab.word(1, 1).bounding_box()["x"]

    tab.go(HEBREW).press("ArrowLeft")
    expect(tab.find("#l1 .cursor")).to_have_text("came")
    assert is_leftward() and tab.find(".sentence").evaluate_all("all => all.map(p => p.dir)") == ["ltr", "rtl"]
    tab.press("r")
    assert not is_leftward()


def test_a_long_pair_scrolls_with_the_cursor_and_a_huge_one_has_no_grid(tab):
    tab.go(LONG).press("End")
    expect(tab.find("#drawing .cursor")).to_be_in_viewport(ratio=1)
    expect(tab.word(0, 0)).not_to_be_in_viewport()
    for part in (tab.find("#l1 .word").first, tab.find("#l2 .word").last, tab.button("Accept")):
        expect(part).to_be_in_viewport(ratio=1)
    tab.press("v")
    expect(tab.find("td.cursor")).to_be_in_viewport(ratio=1)
    expect(tab.go(HUGE).button("Too long for the grid")).to_be_disabled()
    expect(tab.find("#drawing .row")).to_have_count(2)


def test_a_doubtful_link_looks_so_until_it_is_marked(tab):
    def doubt(route):
        answer = route.fetch().json()
        answer["pair"]["probabilities"] = [[k, k, 0.55 if k == 3 else 0.99] for k in range(5)]
        route.fulfill(json=answer)

    tab.page.route("**/api/pairs/13", doubt)
    dashes = "lines => lines.map(line => getComputedStyle(line).strokeDasharray !== 'none')"
    assert tab.go(14).find("#drawing .line").evaluate_all(dashes) == [False, False, False, True, False]
    tab.press("d")
    expect(tab.find("#readout")).to_have_text("my — mon (55% likely)")
    tab.press("s")
    assert not any(tab.find("#drawing .line").evaluate_all(dashes)) and tab.links() == SUGGESTED


def test_the_page_follows_the_training_and_a_download_waits_for_it(tab):
    news = {"training": True}
    tab.page.route("**/api/status", lambda route: route.fulfill(json=route.fetch().json() | news))
    expect(tab.find("#learning")).to_contain_text("Training a better model")
    tab.press("l")
    expect(tab.find("#note")).to_contain_text("Waiting for the better model")
    with tab.page.expect_download(timeout=120_000):
        news.update(training=False, problem="training failed")
    expect(tab.find("#problem")).to_have_text("training failed")
    expect(tab.find("#learning")).not_to_contain_text("Training")
    tab.page.unroute_all(behavior="wait")


def test_downloading_the_links_and_saving_the_model(tab, server, tmp_path):
    tab.go(15).press("x")
    tab.click(1, 4)
    tab.press("p")
    tab.accept()
    with tab.page.expect_download(timeout=120_000) as download:
        tab.press("l")
    lines = download.value.path().read_text().splitlines()
    assert len(lines) == len(LINES) and set(lines[14].split()) == SUGGESTED - {"0-0"} | {"1?4"} and lines[-1]

    tab.enter("m", server.gold.parent)
    expect(tab.find("#outcome")).to_contain_text("not saved")
    tab.page.get_by_label("New folder").fill(str(tmp_path / "model"))
    tab.button("Save").click()
    expect(tab.find("#outcome")).to_have_text(f"The model is saved in {tmp_path / 'model'}")
    assert load(tmp_path / "model", "cpu")
