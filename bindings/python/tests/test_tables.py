"""The table of costs."""

import itertools
import pickle

import numpy as np
import pytest
from support import ENDLESS, corridor, forward_cost

import sokolean
from sokolean import Level


@pytest.mark.parametrize(("objective", "walk"), [("moves", 1), ("pushes", 0)])
def test_every_state_has_the_cost_of_a_forward_search(objective, walk):
    level = Level.parse("#######\n#.  # #\n# $$ .#\n#@  . #\n#######")
    table = pickle.loads(pickle.dumps(sokolean.cost_to_go(level, objective=objective)))
    floor = [(x, y) for y, x in np.argwhere(~level.to_arrays()[0]).tolist()]
    expected = {}
    for player, boxes in itertools.product(floor, itertools.combinations(floor, 2)):
        if player not in boxes:
            cost = expected[player, boxes] = forward_cost(level, player, boxes, walk)
            assert table.cost(player, boxes[::-1]) == cost
    rows = zip(table.players.tolist(), table.boxes.tolist(), table.costs.tolist(), strict=True)
    found = [((tuple(player), tuple(map(tuple, boxes))), cost) for player, boxes, cost in rows]
    assert sorted(found) == sorted(it for it in expected.items() if it[1] is not None)
    assert (np.diff(table.costs) >= 0).all() and 0 < len(table) < len(expected)


def test_what_is_no_state_is_refused():
    table = sokolean.cost_to_go(corridor(2))
    for player, boxes, cause in [((0, 0), [(2, 1)], "no floor"), ((1, 1), [], "has 1 boxes")]:
        with pytest.raises(ValueError, match=cause):
            table.cost(player, boxes)
    with pytest.raises(ValueError, match="read-only"):
        table.boxes[0] = 0


def test_a_level_with_too_few_goals_has_an_empty_table():
    table = sokolean.cost_to_go(Level.parse("######\n#@$$.#\n######"))
    assert (table.players.shape, table.boxes.shape) == ((0, 2), (0, 2, 2))
    assert table.cost((1, 1), [(2, 1), (3, 1)]) is None


def test_a_table_that_does_not_fit_is_an_error():
    with pytest.raises(sokolean.MemoryLimitError, match="32 MiB.*sokolean cost-to-go"):
        sokolean.cost_to_go(Level.parse(ENDLESS), memory="32MiB")
