from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._level import Level, Square

__all__ = [
    "VERSION",
    "Board",
    "Entries",
    "Settings",
    "cost_to_go",
    "find",
    "optimize",
    "resume",
    "solve",
    "solve_easy",
]

_Answer: TypeAlias = tuple[dict[str, Any], dict[str, Any] | None]
_Watch: TypeAlias = Callable[..., object] | None
_Arrays: TypeAlias = tuple[NDArray[np.int16], NDArray[np.int16], NDArray[np.int32]]

VERSION: str

@final
class Board:
    def __new__(cls, json: str) -> Board: ...
    def __getnewargs__(self) -> tuple[str]: ...
    @staticmethod
    def parse(text: str) -> Board: ...
    @staticmethod
    def build(
        walls: NDArray[np.bool_], goals: list[Square], boxes: list[Square], player: Square
    ) -> Board: ...
    def walls_and_goals(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]: ...
    def title(self) -> str | None: ...
    def boxes(self) -> list[Square]: ...
    def player(self) -> Square | None: ...
    def verify(self, route: str) -> tuple[str, str, str | None]: ...
    def svg(self, marks: list[tuple[str, list[Square]]]) -> str: ...
    def html(self, route: str, caption: str) -> str: ...

@final
class Entries:
    def __new__(cls, name: str, bytes: bytes) -> Entries: ...
    def __iter__(self) -> Entries: ...
    def __next__(self) -> tuple[Board, int, list[str], list[str]]: ...

@final
class Settings:
    def __new__(
        cls,
        objective: str,
        time_limit: str | None,
        memory: str | None,
        threads: int | None,
        spare: int,
    ) -> Settings: ...
    @property
    def threads(self) -> int: ...

def solve(
    task: Level,
    settings: Settings,
    route: str | None,
    work_dir: tuple[str, bool] | None,
    analyze: bool,
    progress: _Watch,
) -> _Answer: ...
def solve_easy(tasks: Sequence[Level], settings: Settings) -> list[_Answer | None]: ...
def resume(
    dir: str, settings: Settings, route: str | None, progress: _Watch
) -> tuple[Board, _Answer]: ...
def optimize(task: Level, settings: Settings, route: str | None, progress: _Watch) -> _Answer: ...
def cost_to_go(board: Board, settings: Settings) -> _Arrays: ...
def find(board: Board, table: _Arrays, player: Square, boxes: list[Square]) -> int | None: ...
