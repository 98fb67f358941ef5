"""The page of `vocabdump view` in headless Chromium: python benchmarks/page.py SOURCE"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import print_table
from playwright.sync_api import sync_playwright

import vocabdump

ROUNDS = 7
QUERIES = ("the", "你好", "e4bd", "108386", " a")
# Both clocks stop after the frame that shows the result has been drawn.
CLOCKS = """
const drawn = (done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())));
window.firstRows = new Promise((done) => new MutationObserver((_, observer) => {
  if (document.querySelector("#rows .row")) { observer.disconnect(); drawn(done); }
}).observe(document, {childList: true, subtree: true}));
window.keystrokes = [];
const onKey = (event) => drawn((now) => keystrokes.push(now - event.timeStamp));
addEventListener("beforeinput", onKey, true);
"""


def main() -> None:
    first_rows, keystrokes = [], []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "vocab.html")
        vocabdump.view(vocabdump.load(sys.argv[1]), path)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            page = browser.new_page(viewport={"width": 1360, "height": 820})
            page.add_init_script(CLOCKS)
            page.goto(path.as_uri())
            first_rows.append(page.evaluate("firstRows"))
            page.locator("#strip .cell").first.wait_for()
            for query in QUERIES:
                page.fill("#query", "")
                page.locator("#query").press_sequentially(query, delay=150)
            keystrokes += page.evaluate("keystrokes")
            page.close()
        print(f"The file is {path.stat().st_size / 1e6:.1f} MB.\n")
    print_table(
        ["ms", "median", "worst", "runs"],
        (
            [name, f"{statistics.median(times):.0f}", f"{max(times):.0f}", str(len(times))]
            for name, times in (
                ("opening to first rows", first_rows),
                ("keystroke to results", keystrokes),
            )
        ),
    )


if __name__ == "__main__":
    main()
