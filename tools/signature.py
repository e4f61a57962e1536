#!/usr/bin/env python3
"""Prints the bench signature: the states expanded on a fixed set of levels, in every mode.

The counts depend on neither the machine nor the threads. A refactor keeps them. A change to the
search records the new ones with --update, and states their total in its commit.
"""

import argparse
import csv
import sys
from pathlib import Path

from solver import fresh_state, parse_arguments, run

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
TABLE = FIXTURES / "signature/signature.tsv"


def states(arguments: argparse.Namespace, row: dict[str, str]) -> int:
    words = ["--level", row["level"], "--json", "--memory", "64MiB", *row["options"].split()]
    with fresh_state(arguments.scratch):
        done = run([arguments.solver, "solve", FIXTURES / row["file"], *words, *arguments.options])
    if done.code != 0:
        sys.exit(f"{row['file']}, level {row['level']}: exit {done.code}: {done.stderr.strip()}")
    return int(done.records()[0]["states_expanded"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help=f"record the counts in {TABLE.name}")
    arguments = parse_arguments(parser)
    with TABLE.open(newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    changed = 0
    for row in rows:
        recorded, row["states"] = row["states"], str(states(arguments, row))
        changed += recorded != row["states"]
        note = "" if recorded == row["states"] else f"  was {recorded}"
        print("{file:<24} {level:>2} {options:<28} {states:>10}".format_map(row) + note, flush=True)
    print(f"signature: {sum(int(row['states']) for row in rows)}")
    if arguments.update:
        with TABLE.open("w", newline="") as lines:
            writer = csv.DictWriter(lines, list(rows[0]), delimiter="\t", lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
    return 1 if changed and not arguments.update else 0


if __name__ == "__main__":
    sys.exit(main())
