"""Tests the web page in a browser: page_test.py PATH_OF_PAGE PATH_OF_SOKOLEAN."""

import csv
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from urllib.parse import urlencode

from browser import LAPTOP, MARKUP, PHONE, PHONE_SIDEWAYS, SMALL_PHONE_SIDEWAYS, BrowserTest
from playwright.sync_api import ViewportSize, expect

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
LEVEL = "#######\n#@ $ .#\n#  $ .#\n#######\n"
HARD = (FIXTURES / "cramped.xsb").read_text()
RED, HINT_BLUE = "e11d2e", "2559c7"
DRAG_FILE = """
(text) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([text], "<b>.sok"));
  return transfer;
}
"""


class WebPage(BrowserTest):
    file: Path
    sokolean: str

    def open(self, level: str = "", size: ViewportSize = LAPTOP) -> None:
        link = f"#{urlencode({'level': level})}" if level else ""
        self.visit(self.file.as_uri() + link, size, is_touch=size != LAPTOP)
        self.wait_for_start()

    def wait_for_start(self) -> None:
        expect(self.page.locator("#starting")).to_have_count(0)

    def reload(self) -> None:
        self.page.reload()
        self.wait_for_start()

    def solve(self, objective: str = "moves") -> list[str]:
        self.page.locator("#objective").select_option(objective)
        self.click("solve")
        expect(self.page.locator("#solve")).to_have_text("Solve")
        return self.shown("verdict", "detail")

    def numbers(self, *names: str) -> list[int]:
        return [int(text.replace(",", "")) for text in self.shown(*names)]

    def text(self) -> str:
        return self.page.locator("#text").input_value()

    def point(self, place: tuple[int, int], size: tuple[int, int]) -> tuple[float, float]:
        """The middle of a square on the screen, on a board of so many columns and rows."""
        box = self.page.locator("#board").bounding_box()
        assert box is not None
        tile = min(box["width"] // size[0], box["height"] // size[1], 88)
        left = box["x"] + (box["width"] - tile * size[0]) / 2
        top = box["y"] + (box["height"] - tile * size[1]) / 2
        return left + (place[0] + 0.5) * tile, top + (place[1] + 0.5) * tile

    def save(self) -> Path:
        with self.page.expect_download() as download:
            self.click("save")
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        download.value.save_as(folder / download.value.suggested_filename)
        return folder / download.value.suggested_filename

    def command(self, words: list[str], folder: Path) -> tuple[int, dict[str, object]]:
        command = [self.sokolean, *words, "--json"]
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=300)
        return done.returncode, json.loads(done.stdout.splitlines()[-1])

    def test_the_example_is_ready_to_solve_on_every_screen(self) -> None:
        for size in (LAPTOP, PHONE, PHONE_SIDEWAYS, SMALL_PHONE_SIDEWAYS):
            self.open(size=size)
            for name in ("board", "play", "copy", "solve", "placed", "draw"):
                expect(self.page.locator(f"#{name}")).to_be_in_viewport(ratio=0.99, timeout=5000)
            board = self.page.locator("#board").bounding_box()
            assert board is not None
            self.assertGreater(board["height"], size["height"] / 3)
            width = self.page.evaluate("document.documentElement.scrollWidth")
            self.assertLessEqual(width, size["width"])
            self.assertEqual(self.solve()[0], "Proved optimal in moves")
            self.click("end")
            self.assertEqual(self.shown("title", "solved"), ["Two Wings", "Solved"])

    def test_it_proves_the_known_optima(self) -> None:
        self.open()
        with (FIXTURES / "levels/expected.tsv").open() as lines:
            rows = list(csv.DictReader(lines, delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            self.page.locator("#text").fill(
                next(FIXTURES.glob(f"levels/{row['level']}.*")).read_text()
            )
            self.assertEqual(self.solve()[0], "Proved optimal in moves")
            self.assertEqual(self.shown("bound", "best", "all-moves"), [row["moves"]] * 3)

    def test_each_objective_agrees_with_the_command(self) -> None:
        file = FIXTURES / "cases/moves_differ_from_pushes.xsb"
        for objective in ("moves", "pushes", "moves/pushes", "pushes/moves"):
            self.open(file.read_text())
            verdict, _ = self.solve(objective)
            _, record = self.command(["solve", file.name, "--objective", objective], file.parent)
            self.assertEqual(verdict, f"Proved optimal in {objective.replace('/', ', then ')}")
            for measure in objective.split("/"):
                self.assertEqual(self.shown(f"all-{measure}"), [str(record[measure])])
        self.assertEqual(self.solve("any")[0], "A route")

    def test_stop_and_a_reload_keep_the_best_route_and_the_bound(self) -> None:
        self.open(HARD)
        self.click("solve")
        for name in ("bound", "best"):
            expect(self.page.locator(f"#{name}")).to_have_text(re.compile(r"\d"))
        self.assertEqual(self.shown("verdict"), ["Searching…"])
        self.click("solve")
        expect(self.page.locator("#verdict")).to_have_text("Not proved")
        stopped = self.shown("verdict", "bound", "best", "all-moves")
        self.assertLess(*self.numbers("bound", "best"))
        self.reload()
        self.assertEqual(self.shown("verdict", "bound", "best", "all-moves"), stopped)
        self.click("end")
        self.assertEqual(*self.numbers("moves", "best"))
        self.assertEqual((self.shown("solved"), self.text()), (["Solved"], HARD))

    def test_a_full_memory_gives_a_command_that_goes_on(self) -> None:
        self.open(HARD)
        self.page.locator("#memory").select_option("32")
        self.assertEqual(self.solve()[0], "The page's memory is full")
        bound, best = self.numbers("bound", "best")
        self.assertLess(bound, best)
        words = [*self.shown("command")[0].split()[1:], "--time-limit", "100ms"]
        code, record = self.command(words, self.save().parent)
        self.assertEqual((code, record["status"]), (3, "stopped"))
        self.assertLessEqual(int(str(record["moves"])), best)

    def test_the_route_is_copied_and_saved(self) -> None:
        self.open(f"{LEVEL}Title: {MARKUP}\n")
        self.solve()
        route, saved = self.copied_by("copy"), self.save()
        self.assertRegex(saved.name, r"^[a-z0-9-]+\.sok$")
        self.assertIn(
            f"Solution 8/4 (proved optimal in moves by sokolean)\n{route}\n", saved.read_text()
        )
        code, record = self.command(["verify", saved.name], saved.parent)
        self.assertEqual((code, record["moves"]), (0, 8))
        self.assertEqual(self.command(["solve", saved.name], saved.parent)[1]["title"], MARKUP)

    def test_a_link_carries_the_level_and_its_title_as_text(self) -> None:
        self.open(f"{LEVEL}Title: {MARKUP}\n")
        self.visit(self.copied_by("link"))
        self.wait_for_start()
        self.assertEqual(self.shown("title", "all-placed"), [MARKUP, "2"])
        self.assertEqual(self.page.evaluate("[document.images.length, window.ran]"), [0, None])

    def test_bad_input_gets_its_error_and_stays(self) -> None:
        self.open()
        bad = "#####\n#@$.#\n#@  #\n#####"
        self.page.locator("#text").fill(bad)
        for _ in range(2):
            self.assertRegex(self.shown("error")[0], "^Line 3: the level has 2 players")
            self.assertEqual(self.text(), bad)
            expect(self.page.locator("#solve")).to_be_disabled()
            self.reload()
        self.page.locator("#file").set_input_files(FIXTURES / "cases/binary_junk.xsb")
        expect(self.page.locator("#error")).to_contain_text("binary_junk.xsb: holds no level")
        self.assertEqual(self.text(), bad)

    def test_a_kept_route_that_does_not_solve_the_level_is_not_believed(self) -> None:
        self.open(LEVEL)
        self.solve()
        kept = json.dumps({"routes": {"moves": "rR"}, "bounds": {}, "proved": ["moves"]})
        self.page.evaluate(
            "([key, value]) => localStorage.setItem(key, value)", [f"sokolean:{LEVEL}", kept]
        )
        self.reload()
        self.assertEqual(self.shown("verdict"), ["Ready"])

    def test_an_unsolvable_level_shows_the_box_at_fault(self) -> None:
        self.open("######\n#@ $.#\n#$  .#\n######\n")
        self.assertEqual(self.pixels(RED), 0)
        self.assertEqual(self.solve(), ["No solution", "The marked box can never reach a goal."])
        self.assertGreater(self.pixels(RED), 100)

    def test_boxes_that_block_each_other_are_marked_together(self) -> None:
        self.open("##########\n#@ $ $ ..#\n# ########\n# $ .#\n######\n")
        self.assertEqual(self.solve()[1], "The marked boxes can never all be on goals.")
        both = self.pixels(RED)
        self.page.locator("#text").fill("##########\n#@     ..#\n# ########\n#$  .#\n######\n")
        self.solve()
        self.assertAlmostEqual(both / self.pixels(RED), 2, delta=0.1)

    def test_a_dropped_pack_is_chosen_from_and_back_brings_the_former_level(self) -> None:
        self.open(LEVEL, PHONE)
        pack = "".join(f"{LEVEL}Title: Room {number}\n\n" for number in range(1, 63))
        transfer = self.page.evaluate_handle(DRAG_FILE, pack + "#####\n# $.#\n#####\n")
        self.page.dispatch_event("body", "drop", {"dataTransfer": transfer})
        expect(self.page.locator("#thumbnails canvas")).to_have_count(60)
        self.assertEqual(self.shown("pack-name", "pack-size"), ["<b>.sok", "63 levels"])
        self.page.locator("#range").select_option("61 to 63")
        expect(self.page.locator("#thumbnails button").last).to_contain_text("Has an error")
        self.page.get_by_role("button", name="62. Room 62").tap()
        self.assertEqual(self.shown("title"), ["Room 62"])
        self.page.go_back()
        expect(self.page.locator("#text")).to_have_value(LEVEL)

    def test_a_pasted_level_takes_the_place_of_the_last(self) -> None:
        self.open()
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.locator("#text").focus()
        for pasted, text in ((LEVEL, LEVEL), ("Title: Mine", f"{LEVEL}Title: Mine")):
            self.page.evaluate("(text) => navigator.clipboard.writeText(text)", pasted)
            self.press("Control+V")
            expect(self.page.locator("#text")).to_have_value(text)

    def test_a_second_tab_does_not_overwrite_a_better_route(self) -> None:
        self.open(LEVEL)
        first, self.page = self.page, self.page.context.new_page()
        self.page.goto(self.file.as_uri())
        self.wait_for_start()
        self.solve()
        self.page = first
        self.page.bring_to_front()
        self.click("hand", "right", "left", "right", "right", "right", "left", "left", "down")
        self.click("right", "right")
        self.reload()
        self.assertEqual(self.shown("verdict", "best"), ["Proved optimal in moves", "8"])

    def test_a_drawing_that_is_no_level_yet_outlives_a_reload(self) -> None:
        self.open(LEVEL)
        self.click("draw")
        self.press("ArrowUp", "Space")
        self.assertIn("open wall", self.shown("detail")[0])
        self.reload()
        self.click("draw")
        self.press("ArrowUp", "Space")
        self.assertEqual(self.text(), LEVEL)

    def test_an_opened_file_keeps_its_encoding_and_its_stored_route(self) -> None:
        self.open()
        text = f"{LEVEL}Title: Café\n\nSolution\nrlrRRlldRR\n".encode("utf-16")
        self.page.locator("#file").set_input_files(
            {"name": "a.sok", "mimeType": "", "buffer": text}
        )
        expect(self.page.locator("#title")).to_have_text("Café")
        self.assertEqual(self.shown("verdict", "best"), ["Not proved", "10"])

    def test_playing_by_hand_with_undo_and_hints(self) -> None:
        self.open(LEVEL, PHONE)
        self.click("hand", "up")
        self.assertEqual(self.shown("moves", "advice"), ["0", "Not that way."])
        self.page.touchscreen.tap(*self.point((2, 2), (7, 4)))
        self.press("ArrowRight", "ArrowUp", "u", "u")
        self.assertEqual(self.shown("moves", "pushes", "advice")[:2], ["1", "0"])
        self.click("restart")
        plain = self.pixels(HINT_BLUE)
        self.click("hint")
        expect(self.page.locator("#advice")).to_contain_text("8 moves to go, the fewest possible")
        self.assertGreater(self.pixels(HINT_BLUE), plain + 100)
        self.click("hint", "hint", "hint", "hint")
        expect(self.page.locator("#solved")).to_have_text("Solved")
        self.assertEqual(self.shown("verdict", "best"), ["Not proved", "8"])

    def test_a_lost_game_says_so(self) -> None:
        self.open("######\n#    #\n#@$ .#\n#    #\n######\n")
        self.click("hand", "up", "right", "down")
        self.assertEqual(self.shown("advice"), ["The marked box is stuck for good."])
        self.assertGreater(self.pixels(RED), 100)
        self.click("hint")
        expect(self.page.locator("#advice")).to_contain_text("no solution from here")

    def test_drawing_with_a_mouse_and_with_a_finger(self) -> None:
        self.open(LEVEL)
        self.click("draw")
        self.page.mouse.move(*self.point((1, 5), (9, 6)))
        self.page.mouse.down()
        self.page.mouse.move(*self.point((7, 5), (9, 6)))
        self.page.mouse.up()
        self.assertEqual(self.text(), f"{LEVEL}#######\n")
        self.click("undo-stroke")
        self.assertEqual(self.text(), LEVEL)

        self.open(size=PHONE)
        self.click("draw", "clear")
        for tool, place in (("box", (4, 4)), ("goal", (6, 4)), ("player", (2, 4))):
            self.click(f"tool-{tool}")
            self.page.touchscreen.tap(*self.point(place, (10, 9)))
        self.reload()
        self.assertIn("\n#@ $ . #\n", self.text())
        self.assertEqual(self.solve()[1], "3 moves, 2 pushes.")

    def test_the_keyboard_alone_draws_solves_and_watches(self) -> None:
        def tab_to(name: str) -> None:
            for _ in range(40):
                self.press("Tab")
                if self.page.evaluate("document.activeElement.id") == name:
                    return self.press("Enter")
            self.fail(f"Tab does not reach {name}")

        self.open(LEVEL)
        tab_to("draw")
        self.press("ArrowRight", "ArrowRight", "2", "Space", "ArrowRight", "4", "Enter")
        self.assertEqual(self.text(), LEVEL.replace("@ $ .", "@  $."))
        tab_to("solve")
        expect(self.page.locator("#verdict")).to_have_text("Proved optimal in moves")
        self.press("Home", "ArrowRight")
        self.assertEqual(self.shown("moves", "all-pushes"), ["1", "3"])

    def test_it_follows_light_and_dark(self) -> None:
        self.open()
        body = self.page.locator("body")
        expect(body).to_have_css("background-color", "rgb(238, 241, 247)")
        self.page.emulate_media(color_scheme="dark")
        expect(body).to_have_css("background-color", "rgb(19, 26, 41)")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    expect.set_options(timeout=300_000)
    WebPage.file = Path(sys.argv.pop(1)).resolve()
    WebPage.sokolean = str(Path(sys.argv.pop(1)).resolve())
    unittest.main()
