#!/usr/bin/env python3
"""Runs the Windows build under Wine, beside the Linux build that --solver names.

    tools/wine.py "$(tools/build_windows.sh --release)" maps/*.in

It needs Debian's wine, wine64 and gcc-mingw-w64-x86-64. Each LEVEL must give the same result in
both builds.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from solver import Record, Run, Words, fresh_state, parse_arguments, run, wait_until

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
SPILL = "solve spill.xsb --plain --memory 32MiB --checkpoint-every 50ms --json --work-dir"
SPILL_MOVES = 30
# Rust's standard library takes random numbers from a DLL that Wine 8 lacks.
RANDOM_DLL = """
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T n) { return RtlGenRandom(to, n); }
"""


def check(holds: bool, what: str, detail: object = "") -> None:
    print(f"{'ok    ' if holds else 'FAILED'} {what}", flush=True)
    if not holds:
        sys.exit(str(detail))


class Build:
    """One system's sokolean."""

    def __init__(self, name: str, command: Words) -> None:
        self.name, self.command = name, command

    def run(self, words: str) -> Run:
        return run([*self.command, *words.split()])

    def record(self, words: str) -> Record:
        done = self.run(words)
        return done.records()[-1] if done.stdout else {"error": done.stderr}

    @contextlib.contextmanager
    def searching(self, words: str, work_dir: str) -> Iterator[subprocess.Popen[bytes]]:
        """Starts a search, waits until it has saved more states, and kills it afterwards."""

        def states() -> int:
            return int(self.record(f"status {work_dir} --json").get("states_expanded", 0))

        before, quiet = states(), subprocess.DEVNULL
        command = [*self.command, *words.split()]
        with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as child:
            try:
                wait_until(lambda: states() > before or child.poll() is not None)
                yield child
            finally:
                child.kill()


def same_results(linux: Build, windows: Build, levels: list[Path]) -> None:
    for level in levels:
        shutil.copy(level, "level")
        words = "solve level --memory 64MiB --json"
        results = [build.record(words + f" --work-dir {build.name}") for build in (linux, windows)]
        facts = [[it.get(key) for key in ("status", "moves", "states_expanded")] for it in results]
        check(
            facts[0] == facts[1] and facts[0][0] is not None, f"{level.name}: {facts[1]}", results
        )
        for build in (linux, windows):
            build.run(f"clean {build.name}")
        if Path(windows.name).exists():
            check(False, "clean removes the directory")


def kill_and_resume(linux: Build, windows: Build) -> None:
    unbroken = linux.record(f"{SPILL} unbroken")
    for first, second in ((windows, windows), (windows, linux), (linux, windows)):
        name = f"{first.name}-{second.name}"
        with first.searching(f"{SPILL} {name}", name):
            pass
        killed = second.record(f"status {name} --json")
        done = second.record(f"resume {name} --memory 32MiB --json")
        facts = (killed.get("status"), done.get("moves"), done.get("states_expanded"))
        what = f"killed on {first.name}, it resumes on {second.name}"
        check(facts == ("stopped", SPILL_MOVES, unbroken["states_expanded"]), what, (killed, done))


def locks_and_ctrl_c(windows: Build) -> None:
    Path("two.xsb").write_text("#####\n#@$.#\n#####\n\n" + (FIXTURES / "cramped.xsb").read_text())
    for name, choice in (("one", "--level 2"), ("all", "")):
        words = (
            f"solve two.xsb {choice} --plain --threads 1 --checkpoint-every 1s --work-dir {name}"
        )
        with windows.searching(words, name) as child:
            running = windows.record(f"status {name} --json")
            check(running.get("status") == "running", f"{name}: status sees it run", running)
            second = windows.run(words + " --time-limit 1s")
            check(second.code == 2 and "in use" in second.stderr, f"{name}: it is locked", second)
            child.send_signal(signal.SIGINT)
            check(child.wait(60) == 3, f"{name}: Ctrl-C stops it")
        stopped = windows.record(f"status {name} --json")
        check(stopped.get("reason") == "interrupted", f"{name}: with a checkpoint", stopped)
        check(windows.run(f"clean {name}").code == 0 and not Path(name).exists(), f"{name}: clean")


def files(windows: Build) -> None:
    # A file this long is not held in memory.
    Path("long.sok").write_text("#####\n#@$.#\n#####\n" + "A note.\n" * 200_000)
    done = windows.run("solve long.sok -o long.sok")
    check(windows.run("verify long.sok").code == 0, "-o replaces its source", done)
    done = windows.run("solve long.sok -o aux.txt")
    check(done.code == 4 and "device" in done.stderr, "a reserved name is refused", done)
    del os.environ["XDG_STATE_HOME"]
    stopped = windows.record("solve spill.xsb --plain --time-limit 50ms --json")
    check("\\AppData\\Local\\sokolean\\" in str(stopped.get("work_dir")), "the default location")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, metavar="EXE")
    parser.add_argument("levels", type=Path, nargs="*", metavar="LEVEL")
    arguments = parse_arguments(parser)
    levels = [level.resolve() for level in arguments.levels or [FIXTURES / "demo.xsb"]]
    with fresh_state(arguments.scratch) as folder:
        shutil.copy(arguments.program, folder / "sokolean.exe")
        shutil.copy(FIXTURES / "levels/spill.xsb", folder)
        os.chdir(folder)
        os.environ.update(WINEPREFIX=str(folder / "wine"), WINEDEBUG="-all")
        compiler = "x86_64-w64-mingw32-gcc -shared -xc - -o bcryptprimitives.dll -ladvapi32"
        subprocess.run(compiler.split(), input=RANDOM_DLL, text=True, check=True, timeout=300)
        linux, windows = Build("Linux", [arguments.solver]), Build("Wine", ["wine", "sokolean.exe"])
        try:
            started = windows.run("--version")
            check(started.code == 0, "it starts", started)
            same_results(linux, windows, levels)
            kill_and_resume(linux, windows)
            locks_and_ctrl_c(windows)
            files(windows)
        finally:
            # This is the server of the prefix above alone.
            subprocess.run(["wineserver", "--kill"], check=False, timeout=60)


if __name__ == "__main__":
    main()
