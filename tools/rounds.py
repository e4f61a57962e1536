#!/usr/bin/env python3
"""Measures how well a collection's time is shared among its levels.

The levels get --seconds on --threads cores in three ways, each from scratch:

  equal    Each level has the same time on one thread, with as many side by side as there are cores.
  rounds   One run with --total-time.
  nights   Four runs of a quarter each. The second is ended by SIGKILL.

For each it prints the proofs, the levels with a route, and how far the routes lie above the
expected values, in the mean over the levels that have a route in every way. The exit code is 1 if
an answer is wrong, if the rounds are behind equal shares, or if the nights are behind the rounds by
more than one proof or half a point. Whatever follows `--` goes to `sokolean solve`.

    tools/rounds.py pack.xsb --expected records.tsv --seconds 1200 --threads 2
"""

import argparse
import json
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import Case, find_cases, level_option, unit, wrong_answer
from solver import Record, Words, fresh_state, parse_arguments, run

NIGHTS = 4
KILLED_NIGHT = 1
ROW = "{:<8} {:>7} {:>7} {:>9}"


@dataclass(frozen=True)
class Score:
    proofs: int
    routes: int
    excess: float
    """In per cent."""


def solve(
    arguments: argparse.Namespace, cases: list[Case], words: Words, kill_after: float | None = None
) -> list[Record]:
    chosen: Words = [cases[0].file, "--level", level_option(cases), "--json"]
    done = run([arguments.solver, "solve", *chosen, *words, *arguments.options], kill_after)
    if done.code not in (0, 1, 3) and not done.killed:
        sys.exit(f"exit {done.code}: {done.stderr.strip()}")
    return [] if done.killed else done.records()


def in_equal_shares(arguments: argparse.Namespace, cases: list[Case]) -> list[Record]:
    seconds = arguments.seconds * arguments.threads / len(cases)
    words: Words = ["--threads", "1", "--time-limit", f"{seconds:.3f}"]
    words += ["--memory", f"{arguments.memory // arguments.threads}MiB"]
    with ThreadPoolExecutor(arguments.threads) as pool:
        return list(pool.map(lambda case: solve(arguments, [case], words)[0], cases))


def in_rounds(arguments: argparse.Namespace, cases: list[Case], nights: int) -> list[Record]:
    seconds = arguments.seconds / nights
    words: Words = ["--threads", str(arguments.threads), "--memory", f"{arguments.memory}MiB"]
    for night in range(nights):
        if night == KILLED_NIGHT:
            solve(arguments, cases, words, kill_after=seconds)
        else:
            records = solve(arguments, cases, [*words, "--total-time", f"{seconds:.3f}"])
    return records


def excess(case: Case, record: Record) -> float | None:
    _, known = case.optimum(record["objective"])
    cost = record[unit(record["objective"])]
    return 100 * (cost / known - 1) if known and cost is not None else None


def scores(cases: list[Case], ways: dict[str, list[Record]]) -> dict[str, Score]:
    rows = ([excess(case, way[at]) for way in ways.values()] for at, case in enumerate(cases))
    common = [row for row in rows if None not in row]
    return {
        name: Score(
            sum(record["status"] in ("optimal", "unsolvable") for record in records),
            sum(record["route"] is not None for record in records),
            statistics.fmean([row[column] or 0 for row in common] or [0]),
        )
        for column, (name, records) in enumerate(ways.items())
    }


def misses(equal: Score, rounds: Score, nights: Score) -> list[str]:
    marks = {
        "fewer proofs than in equal shares": rounds.proofs >= equal.proofs,
        "fewer routes than in equal shares": rounds.routes >= equal.routes,
        "longer routes than in equal shares": rounds.excess <= equal.excess,
        "the nights lose more than one proof": nights.proofs >= rounds.proofs - 1,
        "the nights lose more than half a point": nights.excess <= rounds.excess + 0.5,
    }
    return [miss for miss, holds in marks.items() if not holds]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", metavar="LEVELS", help="one file, as for bench.py")
    parser.add_argument("--expected", type=Path, required=True, help="as for bench.py")
    parser.add_argument("--seconds", type=float, default=1200, metavar="S", help="(default: 1200)")
    parser.add_argument("--threads", type=int, default=2, metavar="N", help="(default: 2)")
    parser.add_argument("--memory", type=int, default=1024, metavar="MIB", help="(default: 1024)")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="write all results, as JSON")
    arguments = parse_arguments(parser)
    cases = sorted(find_cases(arguments, arguments.levels), key=lambda case: case.position)
    ways = {}
    for name, nights in (("equal", 0), ("rounds", 1), ("nights", NIGHTS)):
        print(f"running: {name}", file=sys.stderr)
        with fresh_state(arguments.scratch):
            ways[name] = (
                in_rounds(arguments, cases, nights) if nights else in_equal_shares(arguments, cases)
            )
    if arguments.keep:
        arguments.keep.write_text(json.dumps(ways))
    found = scores(cases, ways)
    print(ROW.format("", "proofs", "routes", "above"))
    for name, score in found.items():
        print(ROW.format(name, score.proofs, score.routes, f"{score.excess:.2f}%"))
    faults = misses(**found) + [
        f"{case.name}, {name}: {fault}"
        for name, records in ways.items()
        for case, record in zip(cases, records, strict=True)
        if (fault := wrong_answer(case, record))
    ]
    for fault in faults:
        print(f"MISSED: {fault}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
