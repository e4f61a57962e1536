#!/usr/bin/env python3
"""Tests `--mpi` under a real `mpirun`. The solver must be built with `--features mpi`.

Random levels must end at the optimum of an exhaustive search on 1, 2, 3 and 5 ranks. A search whose
ranks are killed at random, and which goes on with another number of them each time, must end at its
optimum within its memory cap. Stops and refusals must end all ranks, with one message.
"""

import argparse
import contextlib
import os
import random
import shutil
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from crash import Failure, require
from exhaustive import random_level
from launcher import mpirun, on_ranks, ranks_of
from solver import Record, Run, Words, fresh_state, has_ended, parse_arguments, run, wait_until

LEVELS = Path(__file__).resolve().parent.parent / "fixtures/levels"
COUNTS = (1, 2, 3, 5)
OBJECTIVES = ("moves", "pushes", "moves/pushes", "pushes/moves")
MEMORY = 40 << 20
ENDLESS = "#" * 16 + "\n#@" + " " * 13 + "#\n# $ $ $ $ $    #\n#  $ $ $ $ $   #\n"
ENDLESS += ("#" + " " * 14 + "#\n") * 3 + "#         .....#\n" * 2 + "#" * 16 + "\n"
"""A level whose plain search outlasts any test."""


class Tests:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.solver: Path = arguments.solver
        self.folder = folder
        self.work = folder / "work"
        self.dice = random.Random(arguments.seed)

    def solve(self, level: Path, *options: str) -> Words:
        limits = ["--memory", str(MEMORY), "--threads", str(self.dice.randint(1, 2))]
        return [self.solver, "solve", level, "--work-dir", self.work, *limits, *options]

    def write(self, name: str, level: object) -> Path:
        (self.folder / name).write_text(str(level))
        return self.folder / name

    def status(self) -> Record | None:
        done = run([self.solver, "status", self.work, "--json"])
        require(done.code in (0, 2), "the directory must be readable", done)
        return done.records()[0] if done.code == 0 else None

    def clean(self) -> None:
        done = run([self.solver, "clean", self.work])
        require(not self.work.exists(), "clean must leave nothing", done)

    def random_levels(self) -> None:
        solvable = 0
        for number in range(self.arguments.levels):
            level, objective = random_level(self.dice), OBJECTIVES[number % 4]
            file, measures = self.write("level.xsb", level), objective.split("/")
            least = level.least(measures[0] == "pushes")
            solvable += least is not None
            plain_states = set()
            for count, mode in [(n, ["--plain"]) for n in COUNTS] + [(COUNTS[1 + number % 3], [])]:
                done = on_ranks(count, self.solve(file, "--objective", objective, *mode))
                what = f"{objective} {mode} on {count} ranks must give {least} for\n{level}"
                require(done.code == (0 if least else 1), what, done)
                [record] = done.records()
                found = tuple(record[measure] for measure in measures)
                require(not least or found == least[: len(found)], what, done)
                plain_states |= {record["states_expanded"]} if mode else set()
                require(len(plain_states) == 1, f"plain counts differ: {plain_states}", done)
                self.clean()
        print(f"{self.arguments.levels} random levels, {solvable} of them solvable: all right")

    def kills(self) -> None:
        level, options = self.arguments.level, self.arguments.options or ["--plain"]
        options = [*options, "--checkpoint-every", "100ms"]
        unbroken = run([*self.solve(level, *options), "--json"])
        require(unbroken.code == 0, "the unbroken search must succeed", unbroken)
        [expected], kills, searches, peak, count = unbroken.records(), 0, 0, 0, 0
        self.clean()

        def kill_one(launcher: int) -> None:
            # Most kills come after the start, which takes longer the more ranks there are.
            if self.dice.random() < 0.9:
                wait_until(lambda: has_ended(launcher) or self.is_running())
            time.sleep(self.dice.uniform(0, min(unbroken.seconds / 3, 1.5)))
            with contextlib.suppress(IndexError, ProcessLookupError):
                os.kill(self.dice.choice(ranks := ranks_of(launcher)), signal.SIGKILL)
                wait_until(lambda: all(map(has_ended, ranks)))

        saved = 0
        while kills < self.arguments.kills or self.work.exists():
            count = self.dice.choice([other for other in COUNTS if other != count])
            meanwhile = kill_one if kills < self.arguments.kills else None
            done = on_ranks(count, self.solve(level, *options), meanwhile)
            peak = max(peak, done.peak_bytes)
            require(peak <= MEMORY, f"a rank took {peak:,} bytes", done)
            if done.code != 0:
                # Open MPI's launcher can itself crash as it tidies up. A rank's crash gives 139.
                is_launcher = done.code < 0 and "PMIx_server_finalize" in done.stderr
                is_killed = done.code == 128 + signal.SIGKILL or is_launcher
                require(is_killed, "only the kill may end it", done)
                kills, now = kills + 1, (self.status() or {}).get("states_expanded", 0)
                require(now >= saved, f"the saved states fell from {saved} to {now}", done)
                saved = now
                continue
            same = ["status", "lower_bound", *(["states_expanded"] if "--plain" in options else [])]
            [record] = done.records()
            require(all(record[it] == expected[it] for it in same), f"not {expected}", done)
            saved, searches = 0, searches + 1
            self.clean()
        print(f"{kills} kills in {searches} searches: all right, at most {peak / 2**20:.0f} MiB")

    def is_running(self) -> bool:
        return (self.status() or {}).get("status") == "running"

    def require_stop(self, done: Run, reason: str) -> None:
        [record], saved = done.records(), self.status() or {}
        require(done.code == 3 and reason in record["reason"], f"it must stop: {reason}", done)
        require(done.stderr.count("stopped:") == 1, "one rank must tell of it", done)
        advice = "to go on: mpirun -n 3 --map-by node --bind-to none sokolean resume"
        require(advice in done.stderr, "no advice", done)
        require(saved["states_expanded"] == record["states_expanded"] > 0, "work was lost", done)

    def stops(self) -> None:
        endless = self.solve(self.write("endless.xsb", ENDLESS), "--plain", "--mpi", "--json")

        def with_odd_rank(*options: str) -> Run:
            return mpirun(["-n", "2", *endless, ":", "-n", "1", *endless, *options])

        def send(choose: Callable[[int], int], number: int) -> Callable[[int], None]:
            def meanwhile(launcher: int) -> None:
                wait_until(lambda: has_ended(launcher) or self.is_running())
                time.sleep(0.3)
                os.kill(choose(launcher), number)

            return meanwhile

        self.require_stop(with_odd_rank("--time-limit", "300ms"), "time limit")
        to_one = send(lambda launcher: ranks_of(launcher)[1], signal.SIGTERM)
        to_all = send(lambda launcher: launcher, signal.SIGUSR1)
        for meanwhile in (to_one, to_all):
            self.require_stop(mpirun(["-n", "3", *endless], meanwhile), "interrupted")
        self.clean()
        self.require_stop(with_odd_rank("--disk", "600kB"), "rank 2: the work directory")
        self.clean()
        print("a time limit, a signal and a full disk on one rank: all ranks stop")

    def defaults(self) -> None:
        level, cores = self.write("endless.xsb", ENDLESS), len(os.sched_getaffinity(0))
        words: Words = ["solve", level, "--plain", "--work-dir", self.work, "--time-limit", "200ms"]
        require((done := on_ranks(2, [self.solver, *words])).code == 3, "it must stop", done)
        # The command that goes on names the threads unless they are those of one process.
        done = run([self.solver, "status", self.work])
        is_half = cores == 1 or f"--threads {cores // 2}\n" in done.stdout
        require(is_half, "each of two ranks must take half of the cores", done)
        self.clean()
        print("two ranks on one machine share its cores")

    def refusals(self) -> None:
        first = self.solve(LEVELS / "first.xsb", "--mpi")
        other_build = Path(shutil.copy(self.solver, self.folder))
        with other_build.open("ab") as file:
            file.write(b"\0")
        for odd, reason in [
            ([other_build, *first[1:]], "rank 1 has another build"),
            (self.solve(LEVELS / "spill.xsb", "--mpi"), "rank 1 has another level"),
            (self.solve(self.folder / "missing.xsb", "--mpi"), "rank 1: "),
            ([*first[:3], "--mpi"], "needs --work-dir"),
        ]:
            done = mpirun(["-n", "1", *first, ":", "-n", "2", *odd])
            require(done.code == 2 and reason in done.stderr, f"it must say: {reason}", done)
            require(done.stderr.count("error:") == 1, "one rank must tell of it", done)
            require(not self.work.exists(), "a refusal must touch nothing", done)
        print("another build, another level and bad input on one rank: all ranks are refused")

    def without_mpi(self, solver: Path) -> None:
        spill = self.solve(LEVELS / "spill.xsb", "--plain")
        done = run([solver, *spill[1:], "--mpi"])
        require(done.code == 2 and "--features mpi" in done.stderr, "it must say how", done)
        done = on_ranks(3, [*spill, "--time-limit", "200ms"])
        require(done.code == 3 and bool(list(self.work.glob("*.part"))), "it must stop", done)
        done = run([solver, "export", self.work, "-o", self.folder / "night.svg"])
        require(done.code == 0, "export must read the directory", done)
        done = run([solver, "resume", self.work, "--json"])
        # The optimum is that of fixtures/levels/expected.tsv.
        require(done.code == 0 and done.records()[0]["moves"] == 30, "the optimum is 30", done)
        self.clean()
        print("a build without MPI finishes the search of three ranks")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=40, help="random ones (default: 40)")
    parser.add_argument("--kills", type=int, default=100, help="default: 100")
    parser.add_argument(
        "--level",
        type=Path,
        default=LEVELS / "spill.xsb",
        help="the one for the kills, which is solved with what follows `--`, or with --plain",
    )
    parser.add_argument("--without-mpi", type=Path, help="a solver that was built without MPI")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    arguments = parse_arguments(parser)
    with fresh_state(arguments.scratch) as folder:
        tests = Tests(arguments, folder)
        try:
            tests.random_levels()
            tests.kills()
            tests.stops()
            tests.defaults()
            tests.refusals()
            if arguments.without_mpi:
                tests.without_mpi(arguments.without_mpi)
        except Failure as failure:
            print(f"FAILED: {failure}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
