#!/usr/bin/env python3
"""Judges the forecast against the truth, in processor time. It needs Linux.

Each level is proved on one thread without a break, and early checkpoints are copied aside.
`sokolean status` then gives their forecasts. With `--keep`, a changed formula can be judged without
running the proofs again. Whatever follows `--` goes to `sokolean solve`.

    tools/forecast.py levels.xsb $(seq 50) --keep traces -- --objective pushes
"""

import argparse
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from solver import Record, Words, fresh_state, has_ended, parse_arguments, process_fields, run

FACTOR = 8.0
LEAST_SHARE = 0.8
SHORTEST = 20.0
MOMENTS = (10, 30, 100)
MANIFEST = "sokolean.manifest"


@dataclass(frozen=True)
class Case:
    """Further seconds, as forecast and as taken. The truth is `None` if the proof did not end."""

    forecast: float | None
    truth: float | None


def records_of(command: Words, meanwhile: Callable[[int], None] | None = None) -> list[Record]:
    done = run(command, None, meanwhile)
    if not done.stdout:
        sys.exit(done.stderr.strip())
    return done.records()


def processor_seconds(pid: int) -> float:
    fields = process_fields(pid)
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def trace(solve: Words, most: float, work: Path, kept: Path) -> None:
    """Keeps the last checkpoint before each of `MOMENTS`, and then the result as `end.json`."""
    flags: Words = ["--threads", "1", "--json", "--checkpoint-every", "1s", "--work-dir", work]
    moments, is_stopping, seconds = list(MOMENTS), False, 0.0
    kept.mkdir(parents=True, exist_ok=True)

    def watch(process: int) -> None:
        nonlocal is_stopping, seconds
        while not has_ended(process):
            spent = processor_seconds(process)
            if moments and spent >= moments[0] and (work / MANIFEST).exists():
                copy = kept / str(moments.pop(0))
                copy.mkdir(exist_ok=True)
                shutil.copy(work / MANIFEST, copy)
            if spent >= most and not is_stopping:
                os.kill(process, signal.SIGINT)
                is_stopping = True
            time.sleep(0.02)
        seconds = processor_seconds(process)

    end = records_of([*solve, *flags], watch)[0]
    end["seconds"] = seconds
    if end["status"] == "stopped" and not is_stopping:
        sys.exit(f"level {end['level']}: {end['reason']}")
    (kept / "end.json").write_text(json.dumps(end))


def case_of(solver: Path, kept: Path, at: int) -> Case | None:
    """`None` if the proof ended too soon to count."""
    end = json.loads((kept / "end.json").read_text())
    if end["seconds"] < at + SHORTEST - MOMENTS[0]:
        return None
    early = records_of([solver, "status", kept / str(at), "--json"])[0]
    forecast = early["forecast_seconds"]
    # The solver gives a multiple of its time by the clock, which a busy machine stretches.
    return Case(
        None if forecast is None else forecast / early["seconds"] * at,
        None if end["status"] == "stopped" else end["seconds"] - at,
    )


def summarise(cases: list[Case], waited: float) -> bool:
    """Returns whether enough ranges held. A proof that did not end took over `waited` seconds."""
    told = [(it.forecast, it.truth) for it in cases if it.forecast is not None]
    print(f"an end was foretold for {len(told)} of {len(cases)}")
    judged = [(it, truth) for it, truth in told if truth is not None or it * FACTOR < waited]
    held = sum(truth is not None and it / FACTOR <= truth <= it * FACTOR for it, truth in judged)
    print(f"the range held the truth: {held} of {len(judged)}")
    broken = sum((truth or waited) > 10 * it for it, truth in told)
    print(f"it took over ten times as long as foretold: {broken} of {len(told)}")
    return bool(judged) and held >= LEAST_SHARE * len(judged)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="a collection")
    parser.add_argument("levels", type=int, nargs="*", help="positions in it (default: all)")
    parser.add_argument("--at", type=int, choices=MOMENTS, default=10, help="(default: 10 s)")
    parser.add_argument("--most", type=float, default=600, metavar="SECONDS", help="(default: 600)")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="the traces of this file, options and --most"
    )
    arguments = parse_arguments(parser)
    if arguments.most < arguments.at + SHORTEST - MOMENTS[0]:
        parser.error("--most leaves no time to forecast")
    solver, further = arguments.solver, arguments.most - arguments.at
    listed = records_of([solver, "list", arguments.file, "--json"])
    cases = []
    print("level\tforecast\ttruth")
    for level in map(str, arguments.levels or [it["level"] for it in listed]):
        with fresh_state(arguments.scratch) as folder:
            kept = (arguments.keep or folder) / level
            if not (kept / "end.json").exists():
                solve = [solver, "solve", arguments.file, "--level", level, *arguments.options]
                trace(solve, arguments.most, folder / "work", kept)
            case = case_of(solver, kept, arguments.at)
        if case is not None:
            cases.append(case)
            forecast = "-" if case.forecast is None else f"{case.forecast:.1f}"
            truth = f">{further:g}" if case.truth is None else f"{case.truth:.1f}"
            print(level, forecast, truth, sep="\t", flush=True)
    return 0 if summarise(cases, further) else 1


if __name__ == "__main__":
    sys.exit(main())
