"""The searches, against the command that the wheel installs, and as guests in a process."""

import dataclasses
import itertools
import json
import sys

import numpy as np
import pytest
from support import ENDLESS, FIXTURES, PATIENCE, YARD, command, corridor, python

import sokolean
from sokolean import Level

ROOMS = FIXTURES / "formats/rooms.sok"


def as_json(report):
    return json.loads(json.dumps(dataclasses.asdict(report))) | {"seconds": 0}


@pytest.mark.parametrize("objective", ["moves", "pushes"])
@pytest.mark.parametrize("path", [ROOMS, FIXTURES / "design.xsb"])
@pytest.mark.parametrize("name", ["solve", "analyze"])
def test_a_report_is_the_json_of_the_command(name, path, objective):
    reports = [getattr(sokolean, name)(it, objective=objective) for it in sokolean.read(path)]
    expected = command(name, path, "--objective", objective)
    assert [as_json(it) for it in reports] == [it | {"seconds": 0} for it in expected]


def test_many_levels_come_in_order_from_an_endless_source():
    reports = sokolean.solve_many((corridor(n % 9 + 1) for n in itertools.count()), threads=3)
    found = [(it.level, it.moves) for it in itertools.islice(reports, 100)]
    assert found == [(n + 1, n % 9 + 1) for n in range(100)]


def test_a_hard_a_huge_and_a_faulty_level_spoil_no_earlier_one():
    def levels():
        walls, goals, boxes = np.zeros((3, 70, 70), dtype=bool)
        goals[1, 1] = boxes[2, 2] = True
        yield from [Level.parse(ENDLESS), Level.from_arrays(walls, goals, boxes, (0, 0))]
        yield corridor(2)
        yield Level.parse("#$#")

    reports = sokolean.solve_many(levels(), time_limit=0.5)
    assert [next(reports).status for _ in range(3)] == ["stopped", "invalid", "optimal"]
    with pytest.raises(ValueError):
        next(reports)


def test_a_given_route_is_checked_and_shortened():
    report = sokolean.optimize(corridor(3), "RlrRlrR")
    assert (report.route, report.initial_moves, report.initial_pushes) == ("RRR", 7, 3)
    with pytest.raises(ValueError, match=r"step 2 \(up\) is illegal"):
        sokolean.solve(corridor(3), route="Ru")


def test_a_stored_search_remembers_the_route_that_it_was_given(tmp_path):
    sokolean.solve(corridor(3), route="RlrRlrR", work_dir=tmp_path)
    report = sokolean.resume(tmp_path)
    assert (report.moves, report.initial_moves, report.initial_pushes) == (3, 7, 3)


@pytest.mark.parametrize(
    "option",
    [
        {"objective": "steps"},
        {"time_limit": 0},
        {"time_limit": float("nan")},
        {"time_limit": "soon"},
        {"memory": 1 << 20},
        {"memory": -1},
        {"memory": "lots"},
        {"threads": 0},
    ],
)
def test_a_bad_option_is_named_at_once(option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))}: "):
        sokolean.solve_many([], **option)


def test_a_failure_of_a_file_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        sokolean.resume(tmp_path / "none")
    sokolean.solve(Level.parse(YARD), work_dir=tmp_path)
    with pytest.raises(ValueError, match="another search"):
        sokolean.solve(corridor(1), work_dir=tmp_path)
    (tmp_path / "sokolean.manifest").write_text("cut")
    with pytest.raises(OSError, match="damaged"):
        sokolean.resume(tmp_path)


def test_an_exception_from_progress_leaves_a_search_to_resume(tmp_path):
    def watch(now):
        if now.states_expanded > 0:
            raise LookupError(now.states_expanded)

    with pytest.raises(LookupError) as raised:
        sokolean.solve(Level.parse(ENDLESS), work_dir=tmp_path, progress=watch, time_limit=PATIENCE)
    report = sokolean.resume(tmp_path, time_limit="100ms")
    assert (report.status, report.work_dir) == ("stopped", str(tmp_path))
    assert report.states_expanded >= raised.value.args[0]


@pytest.mark.parametrize(
    "call", ["solve(level)", "list(solve_many([level] * 4))", "analyze(level)"]
)
def test_another_thread_runs_during_a_search_and_can_interrupt_it(call):
    script = f"""
import signal, sys, threading
from sokolean import *
signal.signal(signal.SIGINT, signal.default_int_handler)
level = Level.parse(sys.argv[1])
threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert python(script, ENDLESS) == "interrupted\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's ulimit")
def test_a_limit_on_the_address_space_does_not_end_the_process():
    script = """
import resource, sokolean, sys
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + (200 << 20),) * 2)
print(sokolean.solve(sokolean.Level.parse(sys.argv[1]), memory="8GiB", time_limit=1).status)
"""
    assert python(script, ENDLESS) == "stopped\n"
