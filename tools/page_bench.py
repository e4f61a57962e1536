#!/usr/bin/env python3
"""Times the web page in Chromium against the command on one thread, on levels that both can prove.

    "$(.ci/python)/python" tools/page_bench.py target/web/sokolean.html maps/*.in

Each round opens the page in a new browser, and solves the levels in turn. A level's time there runs
from the click on Solve to the verdict, and the command's from its start to its exit.
"""

import argparse
import statistics
import sys
from pathlib import Path

from browser import launch
from solver import PATIENCE, fresh_state, parse_arguments, run

SOLVE = """
(patience) => new Promise((done, fail) => {
  const [button, began] = [document.getElementById("solve"), performance.now()];
  setTimeout(fail, 1000 * patience);
  button.click();
  const look = () => button.textContent === "Solve" && done((performance.now() - began) / 1000);
  new MutationObserver(look).observe(button, { childList: true });
})
"""
Results = list[tuple[int, float]]
"""The fewest moves of each level, and the seconds that it took."""


def in_page(file: Path, levels: list[Path]) -> Results:
    results = []
    with launch() as browser:
        page = browser.new_page()
        page.goto(file.resolve().as_uri())
        page.locator("#starting").wait_for(state="detached")
        for level in levels:
            page.locator("#text").fill(level.read_text())
            seconds = page.evaluate(SOLVE, PATIENCE)
            if page.locator("#verdict").inner_text() != "Proved optimal in moves":
                sys.exit(f"{level}: the page says: {page.locator('#result').inner_text()}")
            results.append((int(page.locator("#all-moves").inner_text()), seconds))
    return results


def by_command(arguments: argparse.Namespace) -> Results:
    with fresh_state(arguments.scratch):
        words = ["--threads", "1", "--memory", "1GiB", "--json"]
        runs = [run([arguments.solver, "solve", level, *words]) for level in arguments.levels]
    return [(it.records()[0]["moves"], it.seconds) for it in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("levels", type=Path, nargs="+", metavar="LEVEL")
    parser.add_argument("--rounds", type=int, default=3, help="it gives their medians")
    arguments = parse_arguments(parser)
    rounds = [
        (in_page(arguments.page, arguments.levels), by_command(arguments))
        for _ in range(arguments.rounds)
    ]
    totals = [0.0, 0.0]
    for at, level in enumerate(arguments.levels):
        moves = {side[at][0] for both in rounds for side in both}
        if len(moves) > 1:
            sys.exit(f"{level}: the optima differ: {moves}")
        page, command = (statistics.median(it[side][at][1] for it in rounds) for side in (0, 1))
        totals = [totals[0] + page, totals[1] + command]
        print(
            f"{level.name:<16} {moves.pop():>5} moves  page {page:.3f} s  command {command:.3f} s"
        )
    print(f"page {totals[0]:.2f} s, command {totals[1]:.2f} s: {totals[0] / totals[1]:.2f} times")


if __name__ == "__main__":
    main()
