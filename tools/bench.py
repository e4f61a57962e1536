#!/usr/bin/env python3
"""Solves levels, and prints each one's result, time, peak memory and states.

LEVELS is a folder with a level in each file, or a collection. Add `:` and names, positions or
ranges to take only some. Whatever follows `--` goes to `sokolean solve`. The exit code is 1 if an
answer is wrong, or the solver fails or passes its --memory.

    tools/bench.py fixtures/levels --expected fixtures/levels/expected.tsv
    tools/bench.py maps:big_1,big_7 pack.xsb:1-20 --expected tables -- --memory 64MiB
    tools/bench.py pack.xsb --rival 'other-solver --threads 1 {level}' -- --threads 1
"""

import argparse
import csv
import os
import re
import shlex
import statistics
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from solver import Record, Run, Words, fresh_state, parse_arguments, run

MIB = 1 << 20
ROW = "{:<18} {:<10} {:>6} {:>6} {:>9} {:>8} {:>13} {:>13} {:>9}"
RIVAL_ROW = " | {:>6} {:>9} {:>8} {:>8}"


@dataclass(frozen=True)
class Case:
    """A level, and what its table of expected values says."""

    name: str
    file: Path
    position: int
    expected: dict[str, str]

    def optimum(self, objective: str) -> tuple[int | None, int | None]:
        """The least and the most that the optimum is known to be."""
        text = self.expected.get(unit(objective), "-")
        if text == "-":
            return None, None
        most = int(text.removeprefix("<="))
        return (None if text.startswith("<=") else most), most


def unit(objective: str) -> str:
    return "pushes" if objective == "pushes" else "moves"


def read_expected(tables: Path | None, levels: Path) -> dict[str, dict[str, str]]:
    if tables is None:
        return {}
    table = tables / f"{levels.stem}.tsv" if tables.is_dir() else tables
    if not table.is_file():
        sys.exit(f"{table}: no such table of expected values")
    with table.open(newline="") as lines:
        return {row["level"]: row for row in csv.DictReader(lines, delimiter="\t")}


def natural(file: Path) -> list[str]:
    return [part.zfill(12) for part in re.split(r"(\d+)", file.name)]


def find_cases(arguments: argparse.Namespace, argument: str) -> list[Case]:
    name, _, only = (argument, "", "") if os.path.exists(argument) else argument.partition(":")
    path = Path(name)
    expected = read_expected(arguments.expected, path)
    if path.is_dir():
        files = (file for file in path.iterdir() if file.suffix not in (".tsv", ".md"))
        found = {file.stem: (file.stem, file, 1) for file in sorted(files, key=natural)}
    else:
        listing = run([arguments.solver, "list", path, "--json"])
        if not listing.records():
            sys.exit(listing.stderr.strip())
        positions = (record["level"] for record in listing.records())
        found = {str(at): (f"{path.stem} {at}", path, at) for at in positions}
    keys: list[str] = [] if only else list(found)
    for word in filter(None, only.split(",")):
        span = re.fullmatch(r"(\d+)-(\d+)", word)
        keys += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [word]
    if missing := [key for key in keys if key not in found]:
        sys.exit(f"{path}: no level {missing[0]}")
    return [Case(*found[key], expected.get(key) or expected.get(path.stem, {})) for key in keys]


def memory_cap(options: list[str]) -> float | None:
    size = re.search(r"--memory[ =]([\d.]+)([kmgt])(b?)", " ".join(options).lower())
    if size is None:
        return None
    return float(size[1]) * float(1000 if size[3] else 1024) ** ("kmgt".index(size[2]) + 1)


def peak(done: Run | None) -> str:
    return f"{'' if done.peak_is_exact else '<'}{done.peak_bytes / MIB:.1f}" if done else "-"


def level_option(cases: list[Case]) -> str:
    positions = {case.position for case in cases}
    firsts = sorted(at for at in positions if at - 1 not in positions)
    lasts = sorted(at for at in positions if at + 1 not in positions)
    return ",".join(f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))


def wrong_answer(case: Case, record: Record) -> str | None:
    least, most = case.optimum(record["objective"])
    cost = record[unit(record["objective"])]
    if record["status"] == "invalid":
        return str(record["reason"])
    if most is not None and record["status"] == "unsolvable":
        return f"a route of {most} is known"
    proved = cost if record["status"] == "optimal" else record["lower_bound"]
    if most is not None and proved is not None and proved > most:
        return f"it proves {proved}, but a route of {most} is known"
    if least is not None and cost is not None and cost < least:
        return f"it finds {cost}, but the optimum is said to be {least}"
    return None


class Bench:
    """Runs the cases, and keeps the totals."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.largest: Run | None = None
        self.statuses: Counter[str] = Counter()
        self.faults = 0
        self.seconds = self.rival_seconds = 0.0
        self.cost = self.optimum = self.rival_solved = 0
        self.routes = self.bounds = self.routeless = 0
        self.open_stored = self.open_expanded = 0
        self.ratios: list[float] = []

    def median(self, measure: Callable[[], Run]) -> Run:
        runs = sorted((measure() for _ in range(self.arguments.repeat)), key=lambda r: r.seconds)
        return runs[len(runs) // 2]

    def solver(self, command: str, cases: list[Case], options: list[str]) -> Run:
        positions = level_option(cases)
        with fresh_state(self.arguments.scratch):
            words: Words = [command, cases[0].file, "--level", positions, "--json", *options]
            return run([self.arguments.solver, *words])

    def solve(self, cases: list[Case]) -> Iterator[tuple[Case, Record, Run]]:
        """Solves cases of one file in one process."""
        done = self.median(lambda: self.solver("solve", cases, self.arguments.options))
        records = {record["level"]: record for record in done.records()}
        self.seconds += done.seconds
        self.largest = max(self.largest or done, done, key=lambda one: one.peak_bytes)
        cap = memory_cap(self.arguments.options)
        if cap is not None and done.peak_is_exact and done.peak_bytes > cap:
            self.fault(f"{cases[0].name}: {done.peak_bytes:,} bytes is over --memory")
        if done.code not in (0, 1, 2, 3) or any(case.position not in records for case in cases):
            self.fault(f"{cases[0].name}: exit {done.code}: {done.stderr.strip()}")
            return
        yield from ((case, records[case.position], done) for case in cases)

    def optimize(self, case: Case, record: Record, done: Run) -> tuple[Record, Run]:
        if self.arguments.optimize is None or record["route"] is None:
            return record, done
        options = ["--route", record["route"], *shlex.split(self.arguments.optimize)]
        after = self.solver("optimize", [case], options)
        if after.code != 0:
            self.fault(f"{case.name}: optimize: exit {after.code}: {after.stderr.strip()}")
            return record, done
        return after.records()[0], after

    def rival(self, case: Case, record: Record, seconds: float) -> str:
        with fresh_state(self.arguments.scratch) as folder:
            level = folder / "level.xsb"
            words: Words = ["convert", case.file, "--level", str(case.position), "-o", level]
            if (converted := run([self.arguments.solver, *words])).code != 0:
                sys.exit(converted.stderr.strip())
            template = shlex.split(self.arguments.rival)
            command = [word.replace("{level}", str(level)) for word in template]
            done = self.median(lambda: run(command, self.arguments.rival_seconds))
        routes = re.findall(r"^\s*([udlrUDLR]+)\s*$", done.stdout, re.MULTILINE)
        moves = len(routes[-1]) if routes and not done.killed else None
        self.rival_seconds += done.seconds
        self.rival_solved += moves is not None
        ratio = "-"
        if record["status"] in ("optimal", "solved") and (moves is not None or done.killed):
            self.ratios.append(done.seconds / seconds)
            ratio = f"{'>' * done.killed}{self.ratios[-1]:.2f}"
        if record["status"] == "optimal" and record["objective"] == "moves" and moves is not None:
            if moves < record["moves"]:
                self.fault(f"{case.name}: the rival's route has only {moves} moves")
        return RIVAL_ROW.format(moves or "-", f"{done.seconds:.3f}", peak(done), ratio)

    def report(self, case: Case, record: Record, done: Run) -> None:
        shared = self.arguments.whole and self.arguments.optimize is None
        seconds = max(record["seconds"], 1e-6) if shared else done.seconds
        cost = record[unit(record["objective"])]
        row = ROW.format(
            case.name,
            record["status"],
            "-" if cost is None else cost,
            "-" if record["lower_bound"] is None else record["lower_bound"],
            f"{seconds:.3f}",
            "-" if shared else peak(done),
            f"{record['states_expanded']:,}",
            f"{record['states_stored']:,}",
            f"{record['peak_disk_bytes'] / MIB:.1f}",
        )
        print(row + (self.rival(case, record, seconds) if self.arguments.rival else ""), flush=True)
        self.statuses[record["status"]] += 1
        if cost is not None and record["lower_bound"] is not None:
            self.routes += cost
            self.bounds += record["lower_bound"]
        if record["status"] == "stopped":
            self.routeless += cost is None
            self.open_stored += record["states_stored"]
            self.open_expanded += record["states_expanded"]
        if why := wrong_answer(case, record):
            self.fault(f"{case.name}: {why}")
        optimum, _ = case.optimum(record["objective"])
        if optimum is not None and cost is not None:
            self.cost += cost
            self.optimum += optimum

    def fault(self, text: str) -> None:
        self.faults += 1
        print(f"WRONG {text}", flush=True)

    def summarize(self) -> None:
        counts = ", ".join(f"{count} {status}" for status, count in self.statuses.most_common())
        print(f"\n{counts}; {self.faults} wrong; {self.seconds:.3f} s; {peak(self.largest)} MiB")
        if self.cost != self.optimum:
            print(f"routes: {self.cost / self.optimum:.4f} times the optimum, where it is known")
        if self.open_expanded:
            gap, stored = self.routes / max(self.bounds, 1), self.open_stored / self.open_expanded
            print(f"routes: {gap:.4f} times their bounds; {self.routeless} levels without a route")
            print(f"stopped levels: {stored:.2f} keys stored for each state expanded")
        if self.arguments.rival:
            times = self.rival_seconds / self.seconds
            print(
                f"rival: {self.rival_solved} solved; {self.rival_seconds:.3f} s, {times:.2f}x ours"
            )
        if self.ratios and not self.arguments.whole:
            mean, least = statistics.geometric_mean(self.ratios), min(self.ratios)
            print(
                f"ratio on {len(self.ratios)} levels: geometric mean {mean:.2f}, least {least:.2f}"
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("levels", nargs="+", metavar="LEVELS")
    add(
        "--expected",
        type=Path,
        help="a TSV with columns level, moves and pushes (N, <=N or -), or a folder of them, each "
        "named like its LEVELS",
    )
    add("--whole", action="store_true", help="solve each collection in one process")
    add("--repeat", type=int, default=1, metavar="N", help="take the median of N runs")
    add("--optimize", metavar="OPTIONS", help="report each route after `optimize OPTIONS`")
    add(
        "--rival",
        metavar="COMMAND",
        help="time this too; {level} is an XSB file, and its last LURD line is its route",
    )
    add("--rival-seconds", type=float, default=60, metavar="S", help="kill it then (default: 60)")
    arguments = parse_arguments(parser)
    suites = [find_cases(arguments, argument) for argument in arguments.levels]

    bench = Bench(arguments)
    heads = "level status cost bound seconds MiB expanded stored".split()
    rival_heads = RIVAL_ROW.format("rival", "seconds", "MiB", "ratio") if arguments.rival else ""
    print(ROW.format(*heads, "disk MiB") + rival_heads)
    for cases in suites:
        one_file = len({case.file for case in cases}) == 1
        for batch in [cases] if arguments.whole and one_file else [[case] for case in cases]:
            for case, record, done in bench.solve(batch):
                bench.report(case, *bench.optimize(case, record, done))
    bench.summarize()
    return 1 if bench.faults else 0


if __name__ == "__main__":
    sys.exit(main())
