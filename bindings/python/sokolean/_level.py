"""Levels, from text, files and arrays."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

Square = tuple[int, int]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, repr=False)
class Level:
    """A puzzle at its start. It prints in XSB, and shows as a picture in a notebook.

    Get one from `Level.parse`, `Level.from_arrays` or `read`.
    """

    _board: _native.Board
    position: int | None = field(default=None, compare=False)
    """Its position in the file that it was read from, counted from 1."""
    _stored: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self._board, _native.Board):
            raise TypeError("a level comes from Level.parse, Level.from_arrays or read")

    @classmethod
    def parse(cls, text: str) -> Level:
        """Reads text that holds one level: XSB, SOK, SLC or a course map."""
        return cls(_native.Board.parse(text))

    @classmethod
    def from_arrays(
        cls, walls: ArrayLike, goals: ArrayLike, boxes: ArrayLike, player: Iterable[SupportsIndex]
    ) -> Level:
        """Builds a level from Boolean arrays indexed [row, column], and a (column, row).

        The edge of the arrays acts as a wall.
        """
        masks = [_mask("walls", walls), _mask("goals", goals), _mask("boxes", boxes)]
        if len({mask.shape for mask in masks}) > 1:
            shapes = ", ".join(str(mask.shape) for mask in masks)
            raise ValueError(f"walls, goals and boxes must have one shape, and have {shapes}")
        places = [[(x, y) for y, x in np.argwhere(mask).tolist()] for mask in masks[1:]]
        return cls(_native.Board.build(masks[0], places[0], places[1], square("player", player)))

    def to_arrays(self) -> tuple[Mask, Mask, Mask, Square | None]:
        """The walls, goals, boxes and player, as `from_arrays` takes them."""
        walls, goals = self._board.walls_and_goals()
        boxes = np.zeros_like(walls)
        for column, row in self.boxes:
            boxes[row, column] = True
        return walls, goals, boxes, self.player

    @property
    def title(self) -> str | None:
        """The title that its file or its text gave it."""
        return self._board.title()

    @property
    def player(self) -> Square | None:
        """Where the player starts. None for a course map with no player, or with several."""
        return self._board.player()

    @property
    def boxes(self) -> list[Square]:
        """Where the boxes start, in reading order."""
        return self._board.boxes()

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return str(self._board)

    def __repr__(self) -> str:
        return f"<Level title={self.title!r} position={self.position} boxes={len(self.boxes)}>"

    def _repr_svg_(self) -> str:
        return self._board.svg([])


def read(path: str | os.PathLike[str]) -> Iterator[Level]:
    """The levels of a file in any format, in order.

    A faulty level raises ValueError in its turn, and the iterator can then go on with the next.
    """

    def level(entry: tuple[_native.Board, int, list[str], list[str]]) -> Level:
        board, position, stored, mistakes = entry
        for mistake in mistakes:
            warnings.warn(mistake, stacklevel=2)
        return Level(board, position, tuple(stored))

    name = os.fsencode(path).decode(errors="replace")
    return map(level, _native.Entries(name, Path(path).read_bytes()))


def checked(level: Level) -> Level:
    if not isinstance(level, Level):
        raise TypeError(f"expected a Level, not {type(level).__name__}: see Level.parse and read")
    return level


def square(name: str, pair: Iterable[SupportsIndex]) -> Square:
    numbers = [operator.index(number) for number in pair]
    if len(numbers) != 2 or not (0 <= numbers[0] < 1 << 31 and 0 <= numbers[1] < 1 << 31):
        raise ValueError(f"{name}: {tuple(numbers)} is no (column, row)")
    return numbers[0], numbers[1]


def _mask(name: str, values: ArrayLike) -> Mask:
    array = np.asarray(values)
    if array.ndim != 2 or array.dtype != bool and not ((array == 0) | (array == 1)).all():
        raise ValueError(f"{name} must be a Boolean array with two dimensions")
    return array.astype(bool)
