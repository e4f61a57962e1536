"""A Sokoban solver that proves the shortest route in very little memory.

A square is (column, row), from 0 at the top left. A route is text in LURD, where a capital pushes.
Bad input is a ValueError, and a failure of a file an OSError.
"""

from . import _native
from ._errors import LimitError, MemoryLimitError
from ._level import Level, Square, read
from ._report import Analysis, Progress, Report, Verdict
from ._route import to_actions, verify
from ._search import analyze, optimize, resume, solve, solve_many
from ._table import Table, cost_to_go

__version__ = _native.VERSION
__all__ = [
    "Analysis",
    "Level",
    "LimitError",
    "MemoryLimitError",
    "Progress",
    "Report",
    "Square",
    "Table",
    "Verdict",
    "analyze",
    "cost_to_go",
    "optimize",
    "read",
    "resume",
    "solve",
    "solve_many",
    "to_actions",
    "verify",
]
