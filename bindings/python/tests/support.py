"""Levels, the installed command, and a search that shares no code with the solver."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

from sokolean import Level

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "fixtures"
PATIENCE = 300

YARD = "#########\n#  #    #\n# $  $. #\n# .#@#  #\n#  * #  #\n##   ####\n #####"
# No search of it ends within a test.
ENDLESS = "\n".join(
    ["#" * 20, "#@" + " " * 17 + "#"]
    + ["# $ $ $ $ $ $      #", "#  $ $ $ $ $ $     #", "#" + " " * 18 + "#"] * 2
    + ["#" + " " * 10 + "." * 8 + "#"] * 3
    + ["#" * 20]
)


def corridor(length):
    wall = "#" * (length + 4)
    return Level.parse(f"{wall}\n#@${' ' * (length - 1)}.#\n{wall}")


def command(*words):
    program = Path(sysconfig.get_path("scripts")) / "sokolean"
    done = subprocess.run([program, *words, "--json"], stdout=subprocess.PIPE, timeout=PATIENCE)
    return [json.loads(line) for line in done.stdout.splitlines()]


def python(script, *words):
    """Runs a script in a process of its own, and gives what it prints."""
    words = [sys.executable, "-c", script, *words]
    return subprocess.check_output(words, text=True, timeout=PATIENCE, cwd=ROOT)


def forward_cost(level, player, boxes, walk):
    """Dijkstra's search, move by move. A push costs 1 and any other move `walk`."""
    walls, goals, _, _ = level.to_arrays()
    seen, layers = set(), {0: [(player, frozenset(boxes))]}
    while layers:
        cost = min(layers)
        for state in layers.pop(cost):
            (x, y), boxes = state
            if all(goals[row, column] for column, row in boxes):
                return cost
            for dx, dy in [] if state in seen else [(0, 1), (0, -1), (1, 0), (-1, 0)]:
                to, beyond = (x + dx, y + dy), (x + 2 * dx, y + 2 * dy)
                if to not in boxes and not walls[to[::-1]]:
                    layers.setdefault(cost + walk, []).append((to, boxes))
                elif to in boxes and beyond not in boxes and not walls[beyond[::-1]]:
                    layers.setdefault(cost + 1, []).append((to, boxes - {to} | {beyond}))
            seen.add(state)
    return None
