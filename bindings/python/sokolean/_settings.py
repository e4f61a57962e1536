"""The options that the searches share."""

import operator
import sys

from . import _native


def settings(
    objective: str, time_limit: float | str | None, memory: int | str | None, threads: int | None
) -> _native.Settings:
    if threads is not None and not 0 < operator.index(threads) < 1 << 16:
        raise ValueError(f"threads: {threads} is not from 1 to 65535")
    return _native.Settings(objective, _text(time_limit), _text(memory), threads, _spare())


def one_measure(objective: str) -> str:
    if objective not in ("moves", "pushes"):
        raise ValueError(f"objective: {objective!r} is not 'moves' or 'pushes'")
    return objective


def _text(quantity: float | str | None) -> str | None:
    return quantity if quantity is None or isinstance(quantity, str) else f"{float(quantity):.9f}"


def _spare() -> int:
    """The address space that `ulimit` leaves. An allocation past it would end the process."""
    if sys.platform != "linux":
        return sys.maxsize
    import resource

    limits = [resource.getrlimit(it)[0] for it in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    limits = [limit for limit in limits if limit != resource.RLIM_INFINITY]
    if not limits:
        return sys.maxsize
    with open("/proc/self/statm") as file:
        return max(0, min(limits) - int(file.read().split()[0]) * resource.getpagesize())
