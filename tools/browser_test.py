"""Tests the exported HTML player in headless Chromium: browser_test.py PATH_OF_SOKOLEAN."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from chromium import Chromium

MARKUP = "</title></script><img src=x onerror='window.ran=1'> &amp; \"@@data@@\" <!--"
LEVEL = "#######\n#@ $ .#\n#  $ .#\n#######\n"
ROUTE = "rRRlldRR"

# The number of pixels on the board that have the colour of a box on a goal.
GREEN_PIXELS = """
new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => {
  const board = document.getElementById("board");
  const { data } = board.getContext("2d").getImageData(0, 0, board.width, board.height);
  done(new Uint32Array(data.buffer).filter((pixel) => pixel === 0xff7dbd3d).length);
})))
"""


class Player(unittest.TestCase):
    sokolean: str
    browser: Chromium

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)

    def open(self, level: str = LEVEL, route: str = ROUTE) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        source, self.page = Path(folder.name, "level.sok"), Path(folder.name, "route.html")
        source.write_text(level)
        command = [self.sokolean, "export", str(source), "--route", route, "-o", str(self.page)]
        subprocess.run(command, check=True, capture_output=True)
        self.browser.open(self.page)

    def tearDown(self) -> None:
        """Whatever a test did, the page loaded nothing and had no error."""
        self.browser.evaluate("0")
        requests = []
        for event in self.browser.events:
            self.assertNotEqual(event["method"], "Runtime.exceptionThrown", event)
            self.assertNotEqual(event["params"].get("entry", {}).get("level"), "error", event)
            if event["method"] == "Network.requestWillBeSent":
                requests.append(event["params"]["request"]["url"])
        self.assertEqual(requests, [self.page.as_uri()])

    def shown(self, *names: str) -> list[str]:
        return [self.browser.evaluate(f"document.getElementById('{n}').innerText") for n in names]

    def test_steps_by_button_and_by_key(self) -> None:
        self.open()
        self.assertEqual(self.shown("moves", "all-moves", "all-pushes"), ["0", "8", "4"])
        self.browser.click("forward")
        self.assertEqual(self.shown("moves", "pushes"), ["1", "0"])
        self.browser.press("ArrowRight")
        self.browser.press("ArrowRight")
        self.assertEqual(self.shown("moves", "pushes", "placed"), ["3", "2", "1"])
        self.browser.press("ArrowRight", shift=True)
        self.assertEqual(self.shown("moves", "pushes"), ["7", "3"])
        self.browser.click("back")
        self.assertEqual(self.shown("moves", "pushes"), ["6", "2"])
        self.browser.press("Home")
        self.browser.press("ArrowLeft")
        self.assertEqual(self.shown("moves", "pushes", "placed"), ["0", "0", "0"])

    def test_scrubbing_to_the_end_shows_the_level_solved(self) -> None:
        self.open()
        self.assertEqual(self.shown("solved"), [""])
        self.assertEqual(self.browser.evaluate(GREEN_PIXELS), 0)
        self.browser.drag("scrub", 0.01, 0.999)
        self.assertEqual(self.shown("moves", "pushes", "solved"), ["8", "4", "Solved"])
        self.assertGreater(self.browser.evaluate(GREEN_PIXELS), 1000)
        self.browser.drag("scrub", 0.99, 0.25)
        self.assertEqual(self.shown("moves", "solved"), ["2", ""])
        self.assertEqual(self.browser.evaluate(GREEN_PIXELS), 0)

    def test_plays_pauses_and_changes_speed(self) -> None:
        self.open(route="rl" * 300 + ROUTE)
        self.browser.click("play")
        self.browser.wait_until("document.getElementById('moves').innerText > 1")
        self.browser.press(" ")
        paused = self.shown("moves")
        self.browser.evaluate("new Promise((done) => setTimeout(done, 300))")
        self.assertEqual(self.shown("moves"), paused)
        for _ in range(9):
            self.browser.press("ArrowUp")
        self.assertEqual(self.browser.evaluate("document.getElementById('speed').value"), "1024")
        self.browser.press(" ")
        self.browser.wait_until("document.getElementById('solved').innerText")
        self.assertEqual(self.shown("moves"), ["608"])

    def test_a_title_full_of_markup_is_shown_as_text(self) -> None:
        self.open(f"{LEVEL}Title: {MARKUP}\n")
        self.assertEqual(self.shown("title", "all-moves"), [MARKUP, "8"])
        self.assertEqual(self.browser.evaluate("document.title"), MARKUP)
        self.assertEqual(self.browser.evaluate("[document.images.length, window.ran]"), [0, None])

    def test_the_view_follows_the_player_down_a_tall_level(self) -> None:
        self.open("###\n#@#\n" + "# #\n" * 200 + "#$#\n#.#\n###\n", "d" * 201)
        self.browser.press("End")
        near = self.browser.evaluate(GREEN_PIXELS)
        self.assertGreater(near, 100)
        self.browser.click("fit")
        self.assertIn(self.browser.evaluate(GREEN_PIXELS), range(1, near))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    Player.sokolean = sys.argv.pop(1)
    unittest.main()
