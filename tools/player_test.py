"""Tests the exported HTML player in a browser: player_test.py PATH_OF_SOKOLEAN."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from browser import LAPTOP, MARKUP, PHONE, PHONE_SIDEWAYS, SMALL_PHONE_SIDEWAYS, BrowserTest
from playwright.sync_api import expect

LEVEL = "#######\n#@ $ .#\n#  $ .#\n#######\n"
ROUTE = "rRRlldRR"
TALL = "###\n#@#\n" + "# #\n" * 200 + "#$#\n#.#\n###\n"
TALL_ROUTE = "d" * 201
# A box on a goal; the player, whose dot on the overview is 25 pixels; and the overview's frame.
GREEN, BLUE, PINK = "3dbd7d", "3b82f6", "e0187a"


class Player(BrowserTest):
    sokolean: str

    def open(self, level: str = LEVEL, route: str = ROUTE) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        source, file = Path(folder, "level.sok"), Path(folder, "route.html")
        source.write_text(level)
        command = [self.sokolean, "export", str(source), "--route", route, "-o", str(file)]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        self.visit(file.as_uri())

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
        self.click("forward")
        self.assertEqual(self.shown("moves", "pushes"), ["1", "0"])
        self.press("ArrowRight")
        self.press("ArrowRight")
        self.assertEqual(self.shown("moves", "pushes", "placed"), ["3", "2", "1"])
        self.press("Shift+ArrowRight")
        self.assertEqual(self.shown("moves", "pushes"), ["7", "3"])
        self.click("back")
        self.assertEqual(self.shown("moves", "pushes"), ["6", "2"])
        self.press("Home")
        self.press("ArrowLeft")
        self.assertEqual(self.shown("moves", "pushes", "placed"), ["0", "0", "0"])

    def test_scrubbing_to_the_end_shows_the_level_solved(self) -> None:
        self.open()
        self.assertEqual(self.shown("solved"), [""])
        self.assertEqual(self.pixels(GREEN), 0)
        self.scrub(0.01, 0.999)
        self.assertEqual(self.shown("moves", "pushes", "solved"), ["8", "4", "Solved"])
        self.assertGreater(self.pixels(GREEN), 1000)
        self.scrub(0.99, 0.25)
        self.assertEqual(self.shown("moves", "solved"), ["2", ""])
        self.assertEqual(self.pixels(GREEN), 0)

    def test_plays_pauses_and_changes_speed(self) -> None:
        self.open(route="rl" * 300 + ROUTE)
        self.click("play")
        expect(self.page.locator("#moves")).not_to_have_text(re.compile("^[01]$"))
        self.press("Space")
        paused = self.shown("moves")
        self.page.wait_for_timeout(300)
        self.assertEqual(self.shown("moves"), paused)
        for _ in range(9):
            self.press("ArrowUp")
        self.assertEqual(self.page.locator("#speed").input_value(), "1024")
        self.press("Space")
        expect(self.page.locator("#solved")).to_have_text("Solved")
        self.assertEqual(self.shown("moves"), ["608"])

    def test_a_title_full_of_markup_is_shown_as_text(self) -> None:
        self.open(f"{LEVEL}Title: {MARKUP}\n")
        self.assertEqual(self.shown("title", "all-moves"), [MARKUP, "8"])
        self.assertEqual(self.page.title(), MARKUP)
        self.assertEqual(self.page.evaluate("[document.images.length, window.ran]"), [0, None])

    def test_the_view_follows_the_player_down_a_tall_level(self) -> None:
        self.open(TALL, TALL_ROUTE)
        self.press("End")
        near = self.pixels(GREEN)
        self.assertGreater(near, 100)
        self.click("fit")
        self.assertIn(self.pixels(GREEN), range(1, near))

    def test_the_overview_never_hides_the_player(self) -> None:
        inside = "#" + " " * 98 + "#\n"
        rows = "#@" + " " * 97 + "#\n" + inside * 96 + "#" + " " * 96 + "$.#\n"
        route = "d" * 96 + "r" * 97 + "u" * 96 + "l" * 97 + "d" * 97 + "r" * 96
        self.open(f"{'#' * 100}\n{rows}{'#' * 100}\n", route)
        for size in (LAPTOP, PHONE):
            self.page.set_viewport_size(size)
            for move in (0, 96, 185, 193, 200, 289, 570, len(route)):
                self.page.locator("#scrub").fill(str(move))
                self.assertGreater(self.pixels(BLUE), 60, (size, move))

    def test_a_phone_gives_most_of_its_screen_to_the_board(self) -> None:
        title = (
            "Title: A long title, such as many levels have, that fills a line\nAuthor: Someone\n"
        )
        self.open(TALL + title, TALL_ROUTE)
        shares = [
            (PHONE, 0.65),
            (PHONE_SIDEWAYS, 0.55),
            (SMALL_PHONE_SIDEWAYS, 0.55),
            (LAPTOP, 0.6),
        ]
        for size, share in shares:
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
            self.assertEqual(self.copied_by("copy"), copied)

    def test_copying_moves_no_button(self) -> None:
        self.open(TALL, TALL_ROUTE)
        buttons = self.page.locator(".extras button").all()
        before = [it.bounding_box() for it in buttons]
        self.copied_by("copy")
        self.assertEqual([it.bounding_box() for it in buttons], before)

    def test_solved_waits_for_the_last_box_to_arrive(self) -> None:
        self.open()
        self.page.clock.install(time=0)
        self.page.clock.pause_at(1000)
        self.page.reload()
        self.page.locator("#speed").select_option("1")
        self.page.locator("#scrub").fill("7")
        self.press("Space")
        self.page.clock.run_for(500)
        self.assertEqual(self.shown("moves", "solved"), ["8", ""])
        self.page.clock.run_for(1000)
        self.assertEqual(self.shown("moves", "solved"), ["8", "Solved"])

    def test_f_of_either_case_shows_the_whole_level_as_the_hints_say(self) -> None:
        self.open(TALL, TALL_ROUTE)
        for key, pressed in (("Shift+F", "true"), ("f", "false")):
            self.press(key)
            self.assertEqual(self.page.locator("#fit").get_attribute("aria-pressed"), pressed)
        self.assertIn("F whole level", self.page.locator(".keys").inner_text())

    def test_the_list_of_speeds_keeps_its_own_keys(self) -> None:
        self.open()
        self.page.locator("#speed").focus()
        for key, speed in (("ArrowDown", "16"), ("End", "1024"), ("Home", "1")):
            self.press(key)
            self.assertEqual(self.page.locator("#speed").input_value(), speed)
            self.assertEqual(self.shown("moves"), ["0"])

    def test_a_held_enter_presses_a_switch_once_and_a_step_again_and_again(self) -> None:
        self.open(route="rl" * 3000 + ROUTE)
        for name in ("forward", "play"):
            self.page.locator(f"#{name}").focus()
            for _ in range(4):
                self.page.keyboard.down("Enter")
            self.page.keyboard.up("Enter")
            self.assertGreaterEqual(int(self.shown("moves")[0]), 4)
        self.assertEqual(self.page.locator("#play").get_attribute("aria-label"), "Pause")

    def test_the_overview_frames_the_view_in_a_colour_of_its_own(self) -> None:
        self.open(TALL, TALL_ROUTE)
        self.assertGreater(self.pixels(PINK), 50)
        self.click("fit")
        self.assertEqual(self.pixels(PINK), 0)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    expect.set_options(timeout=60_000)
    Player.sokolean = sys.argv.pop(1)
    unittest.main()
