"""Running the solver under Open MPI's `mpirun`, with all ranks on this machine."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from solver import Run, Words, run

PATIENCE = 300.0
"""The seconds after which a job counts as hanging."""

SETTINGS = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    # Without these, mpirun explains every exit code but 0, and waits two seconds after it.
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def mpirun(words: Words, meanwhile: Callable[[int], None] | None = None) -> Run:
    """Runs a job. The environment overrides `SETTINGS`. `meanwhile` gets the launcher's process."""
    for name, value in (SETTINGS | (AS_ROOT if os.geteuid() == 0 else {})).items():
        os.environ.setdefault(name, value)
    return run(["mpirun", *words], PATIENCE, meanwhile)


def on_ranks(count: int, command: Words, meanwhile: Callable[[int], None] | None = None) -> Run:
    return mpirun(["-n", str(count), *command, "--mpi", "--json"], meanwhile)


def ranks_of(launcher: int) -> list[int]:
    """The processes that a launcher has started, and not yet waited for."""
    found: list[int] = []
    for children in Path(f"/proc/{launcher}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            found += map(int, children.read_text().split())
    return sorted(found)
