"""Making levels, and what is done with a route."""

import pickle
from xml.dom import minidom

import numpy as np
import pytest
from support import FIXTURES, YARD, command, corridor

import sokolean
from sokolean import Level


def test_arrays_are_by_row_and_the_player_by_column():
    walls, goals, boxes = np.zeros((3, 2, 4), dtype=bool)
    walls[1, 3] = goals[0, 3] = boxes[0, 1] = True
    level = Level.from_arrays(walls, goals.astype(int), boxes.tolist(), np.array([0, 1]))
    assert str(level) == " $ .\n@  #\n"
    assert Level.from_arrays(*level.to_arrays()) == level
    assert sokolean.solve(level).route == "uRR"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"walls": [0, 0, 0]}, "walls must be a Boolean array"),
        ({"goals": [[0, 0, 2]]}, "goals must be a Boolean array"),
        ({"boxes": [[0, 1]]}, "one shape"),
        ({"walls": [[0, 0, 1]]}, r"goal at \(column, row\) \(2, 0\)"),
        ({"player": (1, 0)}, "two pieces"),
        ({"player": (0, 1)}, "no floor"),
        ({"player": (-1, 0)}, "player"),
    ],
)
def test_bad_arrays_name_the_place_and_the_cause(change, cause):
    good = {"walls": [[0, 0, 0]], "goals": [[0, 0, 1]], "boxes": [[0, 1, 0]], "player": (0, 0)}
    with pytest.raises(ValueError, match=cause):
        Level.from_arrays(**good | change)


def test_a_faulty_level_of_a_file_spoils_no_other(tmp_path):
    (tmp_path / "a.xsb").write_text(f"#####\n# $.#\n#####\n\n{YARD}\n")
    levels = sokolean.read(tmp_path / "a.xsb")
    with pytest.raises(ValueError, match=r"a\.xsb: level 1: line 1: .*no player"):
        next(levels)
    assert [level.position for level in levels] == [2]
    with pytest.raises(FileNotFoundError):
        sokolean.read(tmp_path / "b.xsb")


def test_levels_and_results_can_be_pickled():
    built = Level.from_arrays([[0, 0, 0]], [[1, 0, 1]], [[0, 1, 0]], (0, 0))
    for level in [built, Level.parse("3 1\n.BT"), *sokolean.read(FIXTURES / "design.xsb")]:
        copy = pickle.loads(pickle.dumps(level))
        assert (copy, copy.title, copy.position) == (level, level.title, level.position)
        assert len({copy, level}) == 1
        report = sokolean.analyze(level)
        copy = pickle.loads(pickle.dumps(report))
        assert (copy, copy._repr_html_()) == (report, report._repr_html_())


def test_a_title_stays_text_in_a_notebook():
    level = Level.parse(YARD + '\nTitle: "></iframe><script>alert(1)</script>')
    (text,) = minidom.parseString(level._repr_svg_()).getElementsByTagName("text")
    assert text.firstChild.data == level.title
    page = sokolean.analyze(level)._repr_html_()
    assert "<script" not in page and page.count("</iframe>") == 1
    assert "&lt;canvas" in page and "dead squares" in page


def test_a_verdict_has_the_fields_of_the_command():
    path = FIXTURES / "formats/attic.in"
    for route in ["RRR", "R", "RUU"]:
        verdict = sokolean.verify(next(sokolean.read(path)), route)
        (expected,) = command("verify", path, "--route", route)
        assert {name: getattr(verdict, name) for name in expected} == expected
        assert bool(verdict) == (route == "RRR")
    with pytest.raises(ValueError):
        sokolean.verify(corridor(1), "R?")


def test_a_route_solves_its_level_in_gym_sokoban():
    from gym_sokoban.envs.sokoban_env import SokobanEnv

    level = Level.parse("#######\n#  .  #\n#  $  #\n#.$@$.#\n#  $  #\n#  .  #\n#######")
    walls, goals, boxes, (column, row) = level.to_arrays()
    env = SokobanEnv(dim_room=walls.shape, reset=False)
    env.room_fixed = np.where(walls, 0, np.where(goals, 2, 1))
    env.room_state = np.where(boxes, 4, env.room_fixed)
    env.room_state[row, column] = 5
    env.player_position, env.num_env_steps = np.array([row, column]), 0
    actions = sokolean.to_actions(sokolean.solve(level).route, "gym-sokoban")
    steps = [env.step(action, "tiny_rgb_array") for action in actions]
    assert [done for _, _, done, _ in steps] == [False] * 6 + [True]
    assert steps[-1][3]["all_boxes_on_target"]


def test_jumanji_counts_clockwise_from_up():
    assert sokolean.to_actions("urdlURDL", "jumanji") == [0, 1, 2, 3] * 2
    with pytest.raises(ValueError, match="step 2"):
        sokolean.to_actions("u3r", "jumanji")
