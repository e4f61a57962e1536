"""maturin's build backend, which also puts the `sokolean` command in the wheel.

maturin builds either a module or a program. A script that called into the module would not do:
`--memory` caps the whole process, and the interpreter would take a third of the smallest cap.
"""

import argparse
import json
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import maturin
from maturin import build_sdist

__all__ = ["build_editable", "build_sdist", "build_wheel"]

Settings = Mapping[str, Any] | None

# maturin packs this folder if it is there.
DATA = Path("sokolean._native.data")


@contextmanager
def command(settings: Settings) -> Iterator[None]:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    given = vars(parser.parse_known_args(maturin.get_maturin_pep517_args(settings))[0])
    options = [f"--{name}={value}" for name, value in given.items() if value]
    # With both packages chosen, the library is built with the features that maturin will ask for.
    build = "cargo build -p sokolean -p sokolean-python --bin sokolean".split()
    messages = subprocess.check_output(
        [*build, *options, "--message-format=json-render-diagnostics"]
    )
    *_, program = filter(None, (json.loads(it).get("executable") for it in messages.splitlines()))
    (DATA / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        shutil.copy(program, DATA / "scripts")
        yield
    finally:
        shutil.rmtree(DATA)


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with command(config_settings):
        return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with command(config_settings):
        return maturin.build_editable(wheel_directory, config_settings, metadata_directory)
