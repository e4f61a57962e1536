#!/usr/bin/env python3
"""Measures `cost_to_go`, `solve_many` and `analyze`, each against its yardstick in the same run.

Run it with a Python that has the package installed. It uses that package's command. On a busy
machine, go by the processor time.
"""

import argparse
import itertools
import os
import resource
import subprocess
import sysconfig
import tempfile
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import sokolean

COMMAND = Path(sysconfig.get_path("scripts")) / "sokolean"


def plain_search(level: sokolean.Level) -> tuple[int, int]:
    """Breadth-first and backward, in plain Python. Gives the states, and the sum of their moves."""
    walls, goals, _, player = level.to_arrays()
    assert player is not None
    width, is_wall, is_goal = walls.shape[1], walls.ravel().tolist(), goals.ravel().tolist()
    ways, floor = (1, -1, width, -width), {player[1] * width + player[0]}
    while more := {at + way for at in floor for way in ways if not is_wall[at + way]} - floor:
        floor |= more
    solved = frozenset(at for at in floor if is_goal[at])
    costs = {(at, solved): 0 for at in floor - solved}
    pending = deque(costs)
    while pending:
        at, boxes = state = pending.popleft()
        cost = costs[state] + 1
        for way in ways:
            if (to := at + way) in floor and to not in boxes:
                if (state := (to, boxes)) not in costs:
                    costs[state] = cost
                    pending.append(state)
                if at - way in boxes and (state := (to, boxes - {at - way} | {at})) not in costs:
                    costs[state] = cost
                    pending.append(state)
    return len(costs), sum(costs.values())


def our_search(level: sokolean.Level) -> tuple[int, int]:
    table = sokolean.cost_to_go(level, threads=1)
    return len(table), int(table.costs.sum())


def command(*words: str | Path) -> int:
    """Gives how many levels it has proved."""
    with tempfile.TemporaryDirectory() as state:
        environment = os.environ | {"XDG_STATE_HOME": state}
        done = subprocess.run([COMMAND, *words, "--json"], env=environment, capture_output=True)
    return done.stdout.count(b'"status":"optimal"')


def clocks() -> tuple[float, float]:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime


def compare(
    title: str, runs: int, first: Callable[[], object], second: Callable[[], object]
) -> None:
    """Prints the least times of each in turn, and their ratio. Their answers must agree."""
    times: tuple[list[tuple[float, float]], ...] = ([], [])
    answers = []
    for work, spent in [(first, times[0]), (second, times[1])] * runs:
        before = clocks()
        answers.append(work())
        after = clocks()
        spent.append((after[0] - before[0], after[1] - before[1]))
    if not answers[0] or any(answer != answers[0] for answer in answers):
        raise SystemExit(f"{title}: the answers differ, or are empty")
    print(title)
    for at, clock in enumerate(["wall", "processor"]):
        one, other = (min(run[at] for run in spent) for spent in times)
        print(f"  {clock:9} {one:8.3f} s / {other:8.3f} s = {one / other:6.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", type=Path, help="the folder of boxoban.txt and microban1.xsb")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=3, help="of the second and third measure")
    args = parser.parse_args()
    boxoban, threads = args.levels / "boxoban.txt", f"--threads={args.threads}"

    levels = list(itertools.islice(sokolean.read(boxoban), 100))
    compare(
        "plain Python / cost_to_go, on 100 Boxoban levels",
        1,
        lambda: [plain_search(level) for level in levels],
        lambda: [our_search(level) for level in levels],
    )

    def solve_many() -> int:
        levels = itertools.islice(sokolean.read(boxoban), 1000)
        return sum(
            it.status == "optimal" for it in sokolean.solve_many(levels, threads=args.threads)
        )

    compare(
        "solve_many / solve, on 1,000 Boxoban levels",
        args.runs,
        solve_many,
        lambda: command("solve", boxoban, "--level=1-1000", threads),
    )

    microban = [args.levels / "microban1.xsb", "--level=1-152,154-155", threads]
    for objective in ["--objective=moves", "--objective=pushes"]:
        compare(
            f"analyze / solve {objective}, on Microban I without level 153",
            args.runs,
            partial(command, "analyze", *microban, objective),
            partial(command, "solve", *microban, objective),
        )


if __name__ == "__main__":
    main()
