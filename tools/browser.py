"""What the tools that drive a browser share."""

import contextlib
import os
import shutil
import sys
import unittest
from collections.abc import Iterator

from playwright.sync_api import Browser, Page, ViewportSize, sync_playwright

MARKUP = "</title></script><img src=x onerror='window.ran=1'> &amp; \"@@scene@@\" <!--"
LAPTOP: ViewportSize = {"width": 1280, "height": 800}
PHONE: ViewportSize = {"width": 375, "height": 667}
PHONE_SIDEWAYS: ViewportSize = {"width": 740, "height": 360}
SMALL_PHONE_SIDEWAYS: ViewportSize = {"width": 568, "height": 260}
# No name resolves, so neither the page nor the browser can reach a network.
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
COUNT_PIXELS = """
(colour) => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => {
  const board = document.getElementById("board");
  const { data } = board.getContext("2d").getImageData(0, 0, board.width, board.height);
  done(new Uint32Array(data.buffer).filter((pixel) => pixel === colour).length);
})))
"""


@contextlib.contextmanager
def launch() -> Iterator[Browser]:
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if program is None:
        sys.exit("chromium is not on the PATH: install it, or name it in CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        with contextlib.closing(browser):
            yield browser


class BrowserTest(unittest.TestCase):
    """Whatever a test does, its pages must have no error, and load nothing but their own file."""

    browser: Browser
    page: Page

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.enterClassContext(launch())

    def visit(self, address: str, size: ViewportSize = LAPTOP, is_touch: bool = False) -> None:
        """Opens it in a browser that has never been used."""
        context = self.browser.new_context(viewport=size, has_touch=is_touch)
        self.addCleanup(context.close)
        self.page = context.new_page()
        faults: list[object] = []
        own = (address.partition("#")[0], "blob:", "data:")
        self.page.on("request", lambda it: None if it.url.startswith(own) else faults.append(it))
        self.page.on("pageerror", lambda it: faults.append(it))
        self.page.on("console", lambda it: faults.append(it) if it.type == "error" else None)
        self.addCleanup(self.assertEqual, faults, [])
        self.page.goto(address)

    def shown(self, *names: str) -> list[str]:
        return [self.page.locator(f"#{name}").inner_text() for name in names]

    def click(self, *names: str) -> None:
        for name in names:
            self.page.locator(f"#{name}").click()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def pixels(self, colour: str) -> int:
        """How many pixels of the board have this colour, which is written RRGGBB."""
        word = int.from_bytes(bytes.fromhex(f"{colour}ff"), "little")
        return int(self.page.evaluate(COUNT_PIXELS, word))

    def copied_by(self, name: str) -> str:
        """Clicks a button, and gives what it has put on the clipboard."""
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.click(name)
        self.page.locator(f"#{name}", has_text="Copied").wait_for()
        return str(self.page.evaluate("navigator.clipboard.readText()"))
