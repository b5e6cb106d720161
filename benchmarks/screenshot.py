"""Draws docs/review.png from the synthetic sample: `python -m benchmarks.screenshot`. Needs Chromium."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from pyro_embedalign.text import sample

OUTPUT = Path(__file__).parents[1] / "docs" / "review.png"
PAIRS = sample.generate(60, 0)  # so few that the model still makes mistakes
REVIEWED, WORD = 10, "the"


def ready(page: Page) -> None:
    expect(page.get_by_role("button", name="Accept")).to_be_enabled()


def correct(page: Page) -> None:
    """Answers from the sample's own links."""
    ready(page)
    pair = PAIRS[int(page.locator("h1").inner_text().split()[1]) - 1]
    shown = page.locator("#drawing [data-link]").evaluate_all("all => all.map(one => one.dataset.link.split('-'))")
    for link in sorted(pair.links ^ {(int(i), int(j)) for i, j in shown}):
        for side, index in enumerate(link):
            page.locator(f'#drawing [data-side="{side}"][data-index="{index}"]').click()
    page.keyboard.press("Enter")


def photograph(page: Page) -> None:
    for _ in range(REVIEWED):
        correct(page)
    ready(page)
    expect(page.locator("#learning")).to_contain_text("Has learned")
    page.keyboard.press("f")
    page.keyboard.type(f"{WORD}\n")
    ready(page)
    while not page.locator("#drawing g.doubtful").count():
        page.keyboard.press("k")
        ready(page)
    page.keyboard.press("d")
    page.mouse.move(0, 0)
    page.screenshot(path=OUTPUT)


def main() -> None:
    expect.set_options(timeout=60_000)
    flags = "--counts-only", "-i", "text.txt", "--gold", "gold.txt"
    command = [sys.executable, "-m", "pyro_embedalign.cli", "review", *flags]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        lines = (f"{' '.join(pair.l1)} ||| {' '.join(pair.l2)}\n" for pair in PAIRS)
        Path(folder, "text.txt").write_text("".join(lines), encoding="utf-8")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser")
        )
        page = browser.new_page(viewport={"width": 1100, "height": 560}, device_scale_factor=1.5)
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                page.goto(server.stdout.readline().strip())
                photograph(page)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
