"""What the tools share: their common arguments, and running a command under measurement."""

import argparse
import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Words = list[str | Path]

PATIENCE = float(os.environ.get("SOKOLEAN_PATIENCE", "3600"))
"""The seconds after which a command counts as hanging. A longer measurement sets that variable."""


@dataclass(frozen=True)
class Run:
    """A command that has ended."""

    code: int
    """The exit code, or minus the signal that killed it."""
    stdout: str
    stderr: str
    seconds: float
    peak_bytes: int
    """Peak resident memory."""
    peak_is_exact: bool
    """The kernel starts a child's count at its parent's size, so a smaller peak cannot be seen."""

    @property
    def killed(self) -> bool:
        return self.code == -signal.SIGKILL

    def records(self) -> list[Record]:
        """The JSON lines that it printed."""
        return [json.loads(line) for line in self.stdout.split("\n") if line]


def run(
    command: Sequence[str | Path],
    kill_after: float | None = None,
    meanwhile: Callable[[int], None] | None = None,
) -> Run:
    """Runs a command to its end, or sends it SIGKILL after `kill_after` seconds.

    `meanwhile` is given its process as soon as it has started. Without `kill_after`, a command that
    outlasts `PATIENCE` is killed too, and that is an error.
    """
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
        )

        def kill() -> None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)

        timer = threading.Timer(PATIENCE if kill_after is None else kill_after, kill)
        timer.start()
        try:
            if meanwhile:
                meanwhile(child.pid)
            _, status, usage = os.wait4(child.pid, 0)
        except BaseException:
            kill()
            raise
        finally:
            timer.cancel()
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if kill_after is None and seconds >= PATIENCE:
            raise TimeoutError(f"{command} outlasted SOKOLEAN_PATIENCE, {PATIENCE:.0f} s")
        out.seek(0)
        err.seek(0)
        return Run(
            child.returncode,
            out.read().decode(errors="replace"),
            err.read().decode(errors="replace"),
            seconds,
            usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
            usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        )


def wait_until(holds: Callable[[], bool], seconds: float = 300.0) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError("it never happened")
        time.sleep(0.005)


def process_fields(process: int) -> list[str]:
    """What Linux tells of a process, from its state on."""
    return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()


def has_ended(process: int) -> bool:
    try:
        return process_fields(process)[0] == "Z"
    except OSError:
        return True


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds `--solver` and `--scratch`, and puts whatever follows `--` in `options`."""
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument(
        "--solver",
        type=Path,
        default=Path(__file__).resolve().parent.parent / "target/release/sokolean",
        help="the sokolean binary (default: the release build)",
    )
    parser.add_argument(
        "--scratch", type=Path, help="where to put work directories (default: the temporary folder)"
    )
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_args(words[:split])
    arguments.options = words[split + 1 :]
    if not arguments.solver.is_file():
        parser.error(f"{arguments.solver}: no such file; run `cargo build --release`")
    arguments.solver = arguments.solver.resolve()
    return arguments


@contextlib.contextmanager
def fresh_state(scratch: Path | None) -> Iterator[Path]:
    """An empty folder that stands in for the user's state directory, so that nothing resumes."""
    with tempfile.TemporaryDirectory(prefix="sokolean-", dir=scratch) as name:
        folder = Path(name).resolve()
        os.environ["XDG_STATE_HOME"] = str(folder)
        yield folder
