"""The package's own exceptions."""


class LimitError(ValueError):
    """The level is past a limit of the solver."""


class MemoryLimitError(LimitError, MemoryError):
    """The level, or its table of costs, does not fit in `memory`."""
