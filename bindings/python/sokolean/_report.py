"""What a search or a check tells."""

import html
from dataclasses import dataclass
from typing import ClassVar, Literal

from ._level import Level, Square

Objective = Literal["moves", "pushes", "moves/pushes", "pushes/moves", "any"]


@dataclass(frozen=True)
class Report:
    """The result of a search, with the fields of the command's JSON.

    In a notebook it shows as a player of its route, or as a picture of the squares at fault.
    """

    level: int
    """The level's position in its file, or else among the levels given, from 1."""
    title: str | None
    status: Literal["optimal", "solved", "unsolvable", "stopped", "invalid"]
    """Only "optimal" and "unsolvable" are proved."""
    objective: Objective
    route: str | None = None
    """The best route so far, in LURD."""
    moves: int | None = None
    pushes: int | None = None
    initial_moves: int | None = None
    """With `initial_pushes`, the counts of the route that was given or stored."""
    initial_pushes: int | None = None
    lower_bound: int | None = None
    """No route costs less, in the objective's first measure."""
    reason: str | None = None
    """Why it is unsolvable, stopped or invalid."""
    cause: str | None = None
    """A fixed word for why it is unsolvable."""
    squares: list[Square] | None = None
    """The squares at fault for that cause."""
    states_expanded: int = 0
    states_stored: int = 0
    peak_disk_bytes: int = 0
    seconds: float = 0.0
    work_dir: str | None = None
    """What to give to `resume`, if the search is stored."""
    forecast_seconds: float | None = None
    """With `forecast_disk_bytes`, an estimate of what an open proof still needs."""
    forecast_disk_bytes: int | None = None
    # It is no field, so that `dataclasses.asdict` gives just the JSON's.
    _start: ClassVar[Level | None] = None

    def _marks(self) -> list[tuple[str, list[Square]]]:
        return [("at fault", self.squares or [])]

    def _repr_html_(self) -> str | None:
        if self._start is None:
            return None
        board, marks, parts = self._start._board, self._marks(), []
        caption = f"{self.status}: {self.reason or self.objective}"
        if self.route is None or any(squares for _, squares in marks):
            parts.append(f"<p>{html.escape(caption)}</p>{board.svg(marks)}")
        if self.route is not None:
            # In a frame, the player's keys and styles are its own.
            page = html.escape(board.html(self.route, caption))
            style = "width:100%;height:560px;border:0"
            parts.append(
                f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
            )
        return "".join(parts)


@dataclass(frozen=True)
class Analysis(Report):
    """A designer's report. If there is no route, `squares` are the boxes or goals at fault."""

    optimal_routes: int | None = None
    """How many sequences of pushes have the least cost, up to 2**53. None without a proof."""
    unmoved_boxes: list[Square] | None = None
    """The boxes that the reported route never moves."""
    unused_squares: list[Square] | None = None
    """The floor that neither its player nor a box touches."""
    dead_squares: list[Square] | None = None
    """The floor from which a box, alone on the board, can reach no goal."""

    def _marks(self) -> list[tuple[str, list[Square]]]:
        return [
            *super()._marks(),
            ("boxes that never move", self.unmoved_boxes or []),
            ("unused floor", self.unused_squares or []),
            ("dead squares", self.dead_squares or []),
        ]


@dataclass(frozen=True)
class Progress:
    """How a running search stands."""

    lower_bound: int | None
    best: int | None
    """The cost of the best route so far."""
    route: str | None
    states_expanded: int
    states_stored: int
    disk_bytes: int
    seconds: float


@dataclass(frozen=True)
class Verdict:
    """What came of playing a route. It is true if the route solves the level."""

    level: int
    solved: bool
    reason: str | None
    """Why it is no solution."""
    route: str
    """The steps before the first illegal one, in LURD. The counts are theirs."""
    moves: int
    pushes: int
    box_lines: int
    box_changes: int
    pushing_sessions: int
    player_lines: int

    def __bool__(self) -> bool:
        return self.solved
