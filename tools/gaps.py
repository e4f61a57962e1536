#!/usr/bin/env python3
"""Measures the gaps between checkpoints, which are what a kill would lose. It needs Linux.

The exit code is 1 if a gap passes --most. Whatever follows `--` goes to `sokolean solve`.

    tools/gaps.py pack.xsb --most 10 -- --level 29 --checkpoint-every 5s --time-limit 15m
"""

import argparse
import contextlib
import itertools
import sys
import time

from solver import Words, fresh_state, has_ended, parse_arguments, run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="a level, or a collection with `-- --level N`")
    parser.add_argument("--most", type=float, default=10, metavar="SECONDS", help="(default: 10)")
    arguments = parse_arguments(parser)
    with fresh_state(arguments.scratch) as folder:
        times, work = [time.monotonic()], folder / "work"

        def watch(process: int) -> None:
            last = None
            while not has_ended(process):
                with contextlib.suppress(FileNotFoundError):
                    changed = (work / "sokolean.manifest").stat().st_mtime_ns
                    if changed != last:
                        last = changed
                        times.append(time.monotonic())
                time.sleep(0.05)
            times.append(time.monotonic())

        solve: Words = [arguments.solver, "solve", arguments.file, "--json", "--work-dir", work]
        done = run([*solve, *arguments.options], None, watch)
    if not done.stdout:
        sys.exit(done.stderr.strip())
    record = done.records()[0]
    gap, end = max((later - earlier, later) for earlier, later in itertools.pairwise(times))
    facts = ("status", "lower_bound", "moves", "pushes", "states_expanded", "peak_disk_bytes")
    print(*(f"{name} {record[name]}" for name in facts), sep=", ")
    print(f"{len(times) - 2} checkpoints in {done.seconds:.0f} s and {done.peak_bytes >> 20} MiB")
    print(f"the longest gap is {gap:.1f} s, and ends at {end - times[0]:.0f} s")
    return int(gap > arguments.most)


if __name__ == "__main__":
    sys.exit(main())
