#!/usr/bin/env python3
"""Compares a stream with a collection.

It sends a file's levels to `solve - --stream` one at a time, each after the answer to the one
before. Then it solves the file as one collection on one thread. The answers must agree, and the
stream should take at most twice the time. Whatever follows `--` goes to the stream.

    tools/stream.py boxoban.txt
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from solver import PATIENCE, Record, fresh_state, parse_arguments, run

MOST_TIME = 2.0


def boards(solver: Path, file: Path) -> list[str]:
    converted = run([solver, "convert", file, "-o", "-"])
    if converted.code != 0:
        sys.exit(converted.stderr.strip())
    return [text for text in converted.stdout.split("\n\n") if text.lstrip().startswith(("#", "*"))]


def stream(arguments: argparse.Namespace, levels: list[str]) -> tuple[float, list[Record]]:
    command = ["timeout", "--signal=KILL", str(PATIENCE), arguments.solver]
    command += ["solve", "-", "--stream", "--json", *arguments.options]
    start, records, pipe = time.perf_counter(), [], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    ) as child:
        assert child.stdin and child.stdout
        for level in levels:
            print(level, end="\n\n", file=child.stdin, flush=True)
            records.append(json.loads(child.stdout.readline()))
    return time.perf_counter() - start, records


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a collection of easy levels")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="(default: 5)")
    arguments = parse_arguments(parser)
    levels, ratios = boards(arguments.solver, arguments.file), []
    for _ in range(arguments.rounds):
        with fresh_state(arguments.scratch):
            seconds, records = stream(arguments, levels)
        with fresh_state(arguments.scratch):
            whole = run([arguments.solver, "solve", arguments.file, "--json", "--threads", "1"])
        ours, theirs = (
            [(it["status"], it["lower_bound"]) for it in all_]
            for all_ in (records, whole.records())
        )
        if ours != theirs:
            sys.exit("the answers differ")
        ratios.append(seconds / whole.seconds)
        print(f"{len(levels)} levels: stream {seconds:.2f} s, collection {whole.seconds:.2f} s")
    ratio = statistics.median(ratios)
    print(f"median: {ratio:.2f} times the time")
    return 1 if ratio > MOST_TIME else 0


if __name__ == "__main__":
    sys.exit(main())
