#!/usr/bin/env python3
"""Kills a search at random moments and damages its files, and checks what it then does.

After each kill -9 the recorded progress must not have fallen. Each search that is killed and
resumed must end at the optimum, with a count of states within 5% of an unbroken one's. After each
corruption, `resume` must exit 4 and name the file, or else reach the optimum. Whatever follows
`--` goes to `sokolean solve`. The first failure exits 1 and keeps its work directory.

    tools/crash.py fixtures/levels/spill.xsb -- --plain --memory 32MiB --checkpoint-every 50ms
"""

import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from solver import Record, Run, Words, fresh_state, parse_arguments, run

LONGEST_RUN = 0.6
"""The most seconds before a kill."""

SNAPSHOTS = 8
"""How many killed work directories are kept to be damaged."""


class Failure(Exception):
    """The solver broke a promise."""


def require(holds: bool, promise: str, done: Run) -> None:
    if not holds:
        raise Failure(f"{promise}\nexit {done.code}\n{done.stdout}{done.stderr}")


def resume_options(options: list[str]) -> list[str]:
    """The options without those that the work directory remembers."""
    words = iter(part for word in options for part in word.split("=", 1))
    kept = []
    for word in words:
        if word in ("--level", "--objective"):
            next(words)
        elif word != "--plain":
            kept.append(word)
    return kept


def damage(file: Path, dice: random.Random) -> str:
    """Damages a file in one of the ways that disks and people do, and says which."""
    size = file.stat().st_size
    kind = dice.choice(["flip", "flip", "zero", "cut", "append", "remove"]) if size else "remove"
    at = dice.randrange(size) if size else 0
    if kind == "remove":
        file.unlink()
        return kind
    with file.open("r+b") as data:
        data.seek(at)
        old = data.read(4096)
        data.seek(size if kind == "append" else at)
        if kind == "flip":
            data.write(bytes([old[0] ^ 1 << dice.randrange(8)]))
        elif kind == "cut":
            data.truncate()
        else:
            data.write(bytes(len(old)) if kind == "zero" else dice.randbytes(100))
    return kind


class Trial:
    """One level under test, in the work directory `work`."""

    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder
        self.work = folder / "work"
        self.dice = random.Random(arguments.seed)
        self.snapshots: list[Path] = []
        self.resumable = 0
        self.solve: Words = ["solve", arguments.level, "--work-dir", self.work, *arguments.options]
        self.resume: Words = ["resume", self.work, *resume_options(arguments.options)]

    def call(self, words: Words, kill_after: float | None = None) -> Run:
        return run([self.arguments.solver, *words, "--json"], kill_after)

    def run_unbroken(self) -> None:
        done = self.call(self.solve)
        require(done.code == 0, "the unbroken search must succeed", done)
        self.unbroken: Record = done.records()[0]
        self.seconds = done.seconds
        self.patience = 60 + 20 * done.seconds
        self.optimum = self.arguments.optimum or self.unbroken["lower_bound"]
        self.check_answer(done)
        self.clean()
        states = self.unbroken["states_expanded"]
        print(f"unbroken: optimum {self.optimum}, {states:,} states, {done.seconds:.1f} s")

    def check_answer(self, done: Run) -> Record:
        require(done.code == 0, "the search must finish", done)
        record = done.records()[0]
        right = record["status"] == "optimal" and record[record["objective"]] == self.optimum
        require(right, f"the optimum is {self.optimum}", done)
        level: Words = [self.arguments.level, "--level", str(record["level"])]
        replay = self.call(["verify", *level, "--route", record["route"]])
        require(replay.code == 0, "the route must solve the level", replay)
        return record

    def clean(self) -> None:
        done = run([self.arguments.solver, "clean", self.work])
        require(not self.work.exists(), "clean must leave nothing", done)

    def read_progress(self, before: Record | None) -> Record | None:
        done = self.call(["status", self.work])
        if before is None and done.code == 2:
            return None  # Killed before the search began.
        require(done.code == 0, "a killed search must be readable", done)
        now = done.records()[0]
        require(now["status"] in ("stopped", "optimal"), "a killed search is stopped", done)
        require(now["lower_bound"] <= self.optimum, f"the optimum is {self.optimum}", done)
        for field in ("lower_bound", "states_expanded") if before else ():
            require(before is None or now[field] >= before[field], f"{field} fell: {before}", done)
        return now

    def keep_snapshot(self) -> None:
        """Keeps an even sample of the directories that kills leave."""
        self.resumable += 1
        slot = self.resumable - 1
        if slot >= SNAPSHOTS and (slot := self.dice.randrange(self.resumable)) >= SNAPSHOTS:
            return
        copy = self.folder / f"snapshot-{slot}"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.work, copy)
        self.snapshots[slot : slot + 1] = [copy]

    def kill(self, wanted: int) -> None:
        kills = searches = 0
        worst = 0.0
        while kills < wanted:
            progress = None
            while True:
                command = self.dice.choice([self.solve, self.resume]) if progress else self.solve
                moment = self.dice.uniform(0, min(self.seconds / 3, LONGEST_RUN))
                done = self.call(command, moment if kills < wanted else self.patience)
                if not done.killed or kills == wanted:
                    break
                kills += 1
                progress = self.read_progress(progress)
                if progress and progress["status"] == "stopped":
                    self.keep_snapshot()
            ratio = self.check_answer(done)["states_expanded"] / self.unbroken["states_expanded"]
            require(abs(ratio - 1) <= 0.05, f"it counts {ratio:.3f} times the states", done)
            worst = max(worst, abs(ratio - 1))
            searches += 1
            self.clean()
        print(f"{kills} kills in {searches} searches: all right, states within {worst:.2%}")

    def corrupt(self, wanted: int) -> None:
        if wanted and not self.snapshots:
            raise Failure("no kill left a search to damage: ask for more kills, or a harder level")
        ends: Counter[int] = Counter()
        for _ in range(wanted):
            shutil.copytree(self.dice.choice(self.snapshots), self.work)
            file = self.dice.choice(sorted(path for path in self.work.rglob("*") if path.is_file()))
            what = f"after `{damage(file, self.dice)}` on {file.name}"
            look = self.call(["status", self.work], self.patience)
            require(look.code in (0, 4), f"{what}, status must exit 0 or 4", look)
            done = self.call(self.resume, self.patience)
            require(done.code in (0, 4), f"{what}, resume must exit 0 or 4", done)
            if done.code == 4:
                require(str(file) in done.stderr, f"{what}, the message must name it", done)
            else:
                self.check_answer(done)
            ends[done.code] += 1
            self.clean()
        print(f"{wanted} corruptions: {ends[4]} reported, {ends[0]} harmless, no wrong answer")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("level", type=Path, help="a level whose search takes a few seconds")
    parser.add_argument("--optimum", type=int, help="its optimum (default: the unbroken search's)")
    parser.add_argument("--kills", type=int, default=200, help="default: 200")
    parser.add_argument("--corruptions", type=int, default=200, help="default: 200")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    arguments = parse_arguments(parser)
    with fresh_state(arguments.scratch) as folder:
        trial = Trial(arguments, folder)
        try:
            trial.run_unbroken()
            trial.kill(arguments.kills)
            trial.corrupt(arguments.corruptions)
        except Failure as failure:
            print(f"FAILED: {failure}", file=sys.stderr)
            if trial.work.exists():
                kept = tempfile.mkdtemp(prefix="sokolean-failed-", dir=arguments.scratch)
                print(f"kept {shutil.move(trial.work, kept)}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
