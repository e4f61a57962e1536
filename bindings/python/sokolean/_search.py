"""The searches for a route."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, cast

from . import _native
from ._errors import LimitError
from ._level import Level, checked
from ._report import Analysis, Objective, Progress, Report
from ._settings import one_measure, settings

Folder = str | os.PathLike[str]
Watch = Callable[[Progress], object] | None

# `solve_many` reads at most this many levels ahead for each thread.
_MOST_AHEAD = 128


def solve(
    level: Level,
    *,
    objective: Objective = "moves",
    time_limit: float | str | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    work_dir: Folder | None = None,
    route: str | None = None,
    progress: Watch = None,
) -> Report:
    """Finds the best route, and proves it. A limit gives a report that is "stopped".

    Args:
        objective: What to minimise. "any" takes the first route, and proves nothing.
        time_limit: Seconds, or text such as "10m".
        memory: What the search may take, beside what the process holds: bytes, or text such as
            "64MiB". The default is 1 GiB, or half of the machine's memory if that is less.
        threads: All cores by default.
        work_dir: Where to spill and checkpoint. The same call, or `resume`, goes on from there.
            Without it, the search stops when its memory is full.
        route: A solution to beat. The default is the best that is stored with the level.
        progress: Called a few times a second. An exception from it stops the search, as Ctrl-C
            does, and is raised after a checkpoint.
    """
    options = settings(objective, time_limit, memory, threads)
    place = _place(work_dir, shared=False)
    return _report(
        level, _native.solve(checked(level), options, route, place, False, _on(progress))
    )


def analyze(
    level: Level,
    *,
    objective: Literal["moves", "pushes"] = "moves",
    time_limit: float | str | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    work_dir: Folder | None = None,
    route: str | None = None,
    progress: Watch = None,
) -> Analysis:
    """Like `solve`, but also counts the optimal routes and finds what is wasted or at fault."""
    options = settings(one_measure(objective), time_limit, memory, threads)
    place = _place(work_dir, shared=False)
    answer = _native.solve(checked(level), options, route, place, True, _on(progress))
    return cast(Analysis, _report(level, answer))


def solve_many(
    levels: Iterable[Level],
    *,
    objective: Objective = "moves",
    time_limit: float | str | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    work_dir: Folder | None = None,
    progress: Watch = None,
) -> Iterator[Report]:
    """A report for each level, in order. Easy levels are solved side by side, and hard ones alone.

    It reads the levels a few hundred ahead, so they may be endless. The options are those of
    `solve`: `time_limit` is for each level, `memory` for all together, and a hard level gets a
    folder in `work_dir`. A level that is past a limit of the solver is "invalid".
    """
    options = settings(objective, time_limit, memory, threads)
    place, watch = _place(work_dir, shared=True), _on(progress)

    def alone(level: Level) -> Report:
        try:
            return _report(level, _native.solve(level, options, None, place, False, watch))
        except LimitError as error:
            return Report(level.position or 1, level.title, "invalid", objective, reason=str(error))

    def reports(lots: Iterator[list[Level]]) -> Iterator[Report]:
        for lot in lots:
            for level, easy in zip(lot, _native.solve_easy(lot, options), strict=True):
                yield _report(level, easy) if easy else alone(level)

    return reports(_lots(iter(levels), options.threads))


def resume(
    work_dir: Folder,
    *,
    time_limit: float | str | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    route: str | None = None,
    progress: Watch = None,
) -> Report:
    """Goes on with one level's stored search, which may be the command's. See `solve`."""
    options = settings("moves", time_limit, memory, threads)
    os.stat(work_dir)
    board, answer = _native.resume(os.fspath(work_dir), options, route, _on(progress))
    return _report(Level(board), answer)


def optimize(
    level: Level,
    route: str | None = None,
    *,
    objective: Literal["moves", "pushes", "moves/pushes", "pushes/moves"] = "moves",
    time_limit: float | str | None = None,
    memory: int | str | None = None,
    threads: int | None = None,
    progress: Watch = None,
) -> Report:
    """Shortens a solution, until `time_limit` or until it can search no wider. See `solve`."""
    options = settings(objective, time_limit, memory, threads)
    return _report(level, _native.optimize(checked(level), options, route, _on(progress)))


def _lots(levels: Iterator[Level], threads: int) -> Iterator[list[Level]]:
    """Ever longer lists of numbered levels. An error comes after the levels before it."""
    numbers, size = itertools.count(1), threads
    while True:
        lot = []
        try:
            for level, number in zip(itertools.islice(levels, size), numbers, strict=False):
                lot.append(level if checked(level).position else replace(level, position=number))
        except Exception:
            yield lot
            raise
        if not lot:
            return
        yield lot
        size = min(2 * size, _MOST_AHEAD * threads)


def _place(work_dir: Folder | None, shared: bool) -> tuple[str, bool] | None:
    return None if work_dir is None else (os.fspath(work_dir), shared)


def _on(progress: Watch) -> Callable[..., object] | None:
    if progress is not None and not callable(progress):
        raise TypeError("progress must be a function, which takes a Progress")
    return None if progress is None else lambda *fields: progress(Progress(*fields))


def _report(level: Level, answer: tuple[dict[str, Any], dict[str, Any] | None]) -> Report:
    fields, findings = answer
    report = Report(**fields) if findings is None else Analysis(**fields, **findings)
    object.__setattr__(report, "_start", level)
    return report
