"""Checking a route, and giving it to an environment."""

import json
from typing import Literal

from ._level import Level, checked
from ._report import Verdict

# These follow ACTION_LOOKUP in gym-sokoban 0.0.6, and MOVES in Jumanji 1.1.2.
_ACTIONS = {
    "gym-sokoban": {"U": 1, "D": 2, "L": 3, "R": 4, "u": 5, "d": 6, "l": 7, "r": 8},
    "jumanji": {"U": 0, "R": 1, "D": 2, "L": 3, "u": 0, "r": 1, "d": 2, "l": 3},
}


def verify(level: Level, route: str) -> Verdict:
    """Plays a route by the plain rules. Only text that is no route at all is a ValueError."""
    legal, metrics, reason = checked(level)._board.verify(route)
    return Verdict(level.position or 1, reason is None, reason, legal, **json.loads(metrics))


def to_actions(route: str, environment: Literal["gym-sokoban", "jumanji"]) -> list[int]:
    """The actions that make a route in LURD, as a report or a verdict has it."""
    if environment not in _ACTIONS:
        raise ValueError(f"environment: {environment!r} is not one of {', '.join(_ACTIONS)}")
    actions = _ACTIONS[environment]
    for step, letter in enumerate(route, 1):
        if letter not in actions:
            raise ValueError(f"step {step} of the route is {letter!r}, which is not in LURD")
    return [actions[letter] for letter in route]
