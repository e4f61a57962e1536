"""Tests the exported HTML player in headless Chromium: browser_test.py PATH_OF_SOKOLEAN."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import Browser, ViewportSize, expect, sync_playwright

MARKUP = "</title></script><img src=x onerror='window.ran=1'> &amp; \"@@data@@\" <!--"
LEVEL = "#######\n#@ $ .#\n#  $ .#\n#######\n"
ROUTE = "rRRlldRR"
# No name resolves, so neither the page nor the browser can reach a network.
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]

# The number of pixels on the board that have the colour of a box on a goal.
GREEN_PIXELS = """
new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => {
  const board = document.getElementById("board");
  const { data } = board.getContext("2d").getImageData(0, 0, board.width, board.height);
  done(new Uint32Array(data.buffer).filter((pixel) => pixel === 0xff7dbd3d).length);
})))
"""

# The same for the colour of the player, whose dot on the overview is 25 pixels.
BLUE_PIXELS = GREEN_PIXELS.replace("0xff7dbd3d", "0xfff6823b")
LAPTOP: ViewportSize = {"width": 1280, "height": 800}
PHONE: ViewportSize = {"width": 375, "height": 667}
PHONE_SIDEWAYS: ViewportSize = {"width": 740, "height": 360}


class Player(unittest.TestCase):
    sokolean: str
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        if program is None:
            sys.exit("chromium is not on the PATH: install it, or name it in CHROMIUM")
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        cls.addClassCleanup(cls.browser.close)

    def open(self, level: str = LEVEL, route: str = ROUTE) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        source, self.file = Path(folder, "level.sok"), Path(folder, "route.html")
        source.write_text(level)
        command = [self.sokolean, "export", str(source), "--route", route, "-o", str(self.file)]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        self.page = self.browser.new_page(viewport=LAPTOP)
        self.addCleanup(self.page.close)
        self.requests: list[str] = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(self.file.as_uri())

    def tearDown(self) -> None:
        """Whatever a test did, the page loaded nothing and had no error."""
        self.assertEqual(self.page.page_errors(), [])
        self.assertEqual([it.text for it in self.page.console_messages() if it.type == "error"], [])
        self.assertEqual(self.requests, [self.file.as_uri()])

    def shown(self, *names: str) -> list[str]:
        return [self.page.locator(f"#{name}").inner_text() for name in names]

    def scrub(self, start: float, end: float) -> None:
        """Drags the slider between fractions of its width."""
        box = self.page.locator("#scrub").bounding_box()
        assert box is not None
        y = box["y"] + box["height"] / 2
        self.page.mouse.move(box["x"] + box["width"] * start, y)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + box["width"] * end, y)
        self.page.mouse.up()

    def test_steps_by_button_and_by_key(self) -> None:
        self.open()
        self.assertEqual(self.shown("moves", "all-moves", "all-pushes"), ["0", "8", "4"])
        self.page.locator("#forward").click()
        self.assertEqual(self.shown("moves", "pushes"), ["1", "0"])
        self.page.keyboard.press("ArrowRight")
        self.page.keyboard.press("ArrowRight")
        self.assertEqual(self.shown("moves", "pushes", "placed"), ["3", "2", "1"])
        self.page.keyboard.press("Shift+ArrowRight")
        self.assertEqual(self.shown("moves", "pushes"), ["7", "3"])
        self.page.locator("#back").click()
        self.assertEqual(self.shown("moves", "pushes"), ["6", "2"])
        self.page.keyboard.press("Home")
        self.page.keyboard.press("ArrowLeft")
        self.assertEqual(self.shown("moves", "pushes", "placed"), ["0", "0", "0"])

    def test_scrubbing_to_the_end_shows_the_level_solved(self) -> None:
        self.open()
        self.assertEqual(self.shown("solved"), [""])
        self.assertEqual(self.page.evaluate(GREEN_PIXELS), 0)
        self.scrub(0.01, 0.999)
        self.assertEqual(self.shown("moves", "pushes", "solved"), ["8", "4", "Solved"])
        self.assertGreater(self.page.evaluate(GREEN_PIXELS), 1000)
        self.scrub(0.99, 0.25)
        self.assertEqual(self.shown("moves", "solved"), ["2", ""])
        self.assertEqual(self.page.evaluate(GREEN_PIXELS), 0)

    def test_plays_pauses_and_changes_speed(self) -> None:
        self.open(route="rl" * 300 + ROUTE)
        self.page.locator("#play").click()
        expect(self.page.locator("#moves")).not_to_have_text(re.compile("^[01]$"))
        self.page.keyboard.press("Space")
        paused = self.shown("moves")
        self.page.wait_for_timeout(300)
        self.assertEqual(self.shown("moves"), paused)
        for _ in range(9):
            self.page.keyboard.press("ArrowUp")
        self.assertEqual(self.page.locator("#speed").input_value(), "1024")
        self.page.keyboard.press("Space")
        expect(self.page.locator("#solved")).to_have_text("Solved")
        self.assertEqual(self.shown("moves"), ["608"])

    def test_a_title_full_of_markup_is_shown_as_text(self) -> None:
        self.open(f"{LEVEL}Title: {MARKUP}\n")
        self.assertEqual(self.shown("title", "all-moves"), [MARKUP, "8"])
        self.assertEqual(self.page.title(), MARKUP)
        self.assertEqual(self.page.evaluate("[document.images.length, window.ran]"), [0, None])

    def test_the_view_follows_the_player_down_a_tall_level(self) -> None:
        self.open("###\n#@#\n" + "# #\n" * 200 + "#$#\n#.#\n###\n", "d" * 201)
        self.page.keyboard.press("End")
        near = self.page.evaluate(GREEN_PIXELS)
        self.assertGreater(near, 100)
        self.page.locator("#fit").click()
        self.assertIn(self.page.evaluate(GREEN_PIXELS), range(1, near))

    def test_the_overview_never_hides_the_player(self) -> None:
        inside = "#" + " " * 98 + "#\n"
        rows = "#@" + " " * 97 + "#\n" + inside * 96 + "#" + " " * 96 + "$.#\n"
        route = "d" * 96 + "r" * 97 + "u" * 96 + "l" * 97 + "d" * 97 + "r" * 96
        self.open(f"{'#' * 100}\n{rows}{'#' * 100}\n", route)
        for size in (LAPTOP, PHONE):
            self.page.set_viewport_size(size)
            for move in (0, 96, 185, 193, 200, 289, 570, len(route)):
                self.page.locator("#scrub").fill(str(move))
                self.assertGreater(self.page.evaluate(BLUE_PIXELS), 60, (size, move))

    def test_a_phone_gives_most_of_its_screen_to_the_board(self) -> None:
        title = (
            "Title: A long title, such as many levels have, that fills a line\nAuthor: Someone\n"
        )
        self.open("###\n#@#\n" + "# #\n" * 200 + "#$#\n#.#\n###\n" + title, "d" * 201)
        for size, share in ((PHONE, 0.65), (PHONE_SIDEWAYS, 0.55), (LAPTOP, 0.6)):
            self.page.set_viewport_size(size)
            board = self.page.locator("#board").bounding_box()
            assert board is not None
            self.assertGreater(board["height"], share * size["height"], size)
            for name in ("play", "scrub", "speed", "fit", "copy", "placed"):
                expect(self.page.locator(f"#{name}")).to_be_in_viewport(ratio=1, timeout=5000)

    def test_a_held_space_starts_playing_once(self) -> None:
        self.open(route="rl" * 3000 + ROUTE)
        for size, label in ((LAPTOP, "Pause"), (PHONE, "Play")):
            self.page.set_viewport_size(size)
            for _ in range(4):
                self.page.keyboard.down("Space")
                self.assertEqual(self.page.locator("#play").get_attribute("aria-label"), label)
            self.page.keyboard.up("Space")

    def test_the_copied_route_is_in_the_notation_of_its_level(self) -> None:
        course_map = "7 4\n#######\n#S.B.T#\n#..B.T#\n#######\n"
        for level, size, copied in ((LEVEL, LAPTOP, ROUTE), (course_map, PHONE, ROUTE.upper())):
            self.open(level)
            self.page.set_viewport_size(size)
            self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
            self.page.locator("#copy").click()
            expect(self.page.locator("#copy")).to_have_text("Copied")
            self.assertEqual(self.page.evaluate("navigator.clipboard.readText()"), copied)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    expect.set_options(timeout=60_000)
    Player.sokolean = sys.argv.pop(1)
    unittest.main()
