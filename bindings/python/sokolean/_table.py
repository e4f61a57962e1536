"""Every solvable state of a level, with its exact cost."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._level import Level, checked, square
from ._settings import one_measure, settings


@dataclass(frozen=True, eq=False)
class Table:
    """A row for each state, by cost. The arrays are read-only, since `cost` relies on that."""

    players: NDArray[np.int16]
    """n x 2: the column and the row."""
    boxes: NDArray[np.int16]
    """n x k x 2, with each state's boxes in reading order."""
    costs: NDArray[np.int32]
    """n: the fewest moves or pushes that solve the level from there."""
    _start: Level = field(repr=False)

    def cost(
        self, player: Iterable[SupportsIndex], boxes: Iterable[Iterable[SupportsIndex]]
    ) -> int | None:
        """The cost of a state, whose boxes may come in any order. None if it is lost."""
        arrays, squares = (
            (self.players, self.boxes, self.costs),
            [square("box", it) for it in boxes],
        )
        return _native.find(self._start._board, arrays, square("player", player), squares)

    def __len__(self) -> int:
        return len(self.costs)


def cost_to_go(
    level: Level,
    *,
    objective: Literal["moves", "pushes"] = "moves",
    memory: int | str | None = None,
    threads: int | None = None,
) -> Table:
    """Every state from which the level can be solved, whether its start leads there or not.

    `memory` and `threads` are as for `solve`, but `memory` holds the arrays too. If they do not
    fit, it raises MemoryLimitError. The command `sokolean cost-to-go` writes a table of any size.
    """
    options = settings(one_measure(objective), None, memory, threads)
    players, boxes, costs = arrays = _native.cost_to_go(checked(level)._board, options)
    for array in arrays:
        array.flags.writeable = False
    rows = len(costs)
    return Table(players.reshape(rows, 2), boxes.reshape(rows, len(level.boxes), 2), costs, level)
