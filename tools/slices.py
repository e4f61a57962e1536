#!/usr/bin/env python3
"""Measures what a search loses when it gets its time in slices.

Each level is solved in one run of at most --seconds. Then it is solved afresh in slices, each a
--slices'th of that run's time.

- If the one run was stopped, the slices have the same time in all, and should expand at least 80%
  of its states.
- If it finished, the slices go on until they finish, and should take at most twice its time.

The exit code is 1 if a level misses its mark. Whatever follows `--` goes to `sokolean solve`.

    tools/slices.py pack.xsb:4 --seconds 60 --slices 12 -- --objective pushes
    tools/slices.py pack.xsb:50 --slices 4 -- --objective any
"""

import argparse
import sys
from dataclasses import dataclass

from bench import Case, find_cases
from solver import Words, fresh_state, parse_arguments, run

LEAST_STATES = 0.8
MOST_TIME = 2.0
ROW = "{:<18} {:>9} {:>13} | {:>5} {:>9} {:>13} | {}"


@dataclass(frozen=True)
class Total:
    """The runs of one search."""

    runs: int = 0
    seconds: float = 0
    states: int = 0
    finished: bool = False


def solve(arguments: argparse.Namespace, case: Case, seconds: float, most_runs: int) -> Total:
    total = Total()
    with fresh_state(arguments.scratch):
        while total.runs < most_runs and not total.finished:
            words: Words = ["solve", case.file, "--level", str(case.position), "--json"]
            words += ["--time-limit", f"{seconds:.6f}", *arguments.options]
            done = run([arguments.solver, *words])
            if done.code not in (0, 1, 3):
                sys.exit(f"{case.name}: exit {done.code}: {done.stderr.strip()}")
            states = done.records()[0]["states_expanded"]
            total = Total(total.runs + 1, total.seconds + done.seconds, states, done.code != 3)
    return total


def verdict(whole: Total, sliced: Total) -> tuple[bool, str]:
    if not whole.finished:
        share = sliced.states / max(whole.states, 1)
        return sliced.finished or share >= LEAST_STATES, f"{share:.0%} of the states"
    times = sliced.seconds / whole.seconds
    text = f"{'' if sliced.finished else 'more than '}{times:.2f} times the time"
    return sliced.finished and times <= MOST_TIME, text


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="+", metavar="LEVELS", help="as for bench.py")
    parser.add_argument("--seconds", type=float, default=60, metavar="S", help="(default: 60)")
    parser.add_argument("--slices", type=int, default=12, metavar="N", help="(default: 12)")
    parser.set_defaults(expected=None)
    arguments = parse_arguments(parser)
    print(ROW.format("level", "seconds", "expanded", "runs", "seconds", "expanded", "slices"))
    missed = 0
    for case in (case for levels in arguments.levels for case in find_cases(arguments, levels)):
        whole = solve(arguments, case, arguments.seconds, 1)
        seconds = whole.seconds if whole.finished else arguments.seconds
        most_runs = arguments.slices * (4 if whole.finished else 1)
        sliced = solve(arguments, case, seconds / arguments.slices, most_runs)
        holds, text = verdict(whole, sliced)
        missed += not holds
        one, many = ((f"{it.seconds:.2f}", f"{it.states:,}") for it in (whole, sliced))
        note = text if holds else f"{text}: MISSED"
        print(ROW.format(case.name, *one, sliced.runs, *many, note), flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
