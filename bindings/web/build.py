#!/usr/bin/env python3
"""Builds the web page: one HTML file that holds the solver as WebAssembly.

It needs Rust's standard library for that: `rustup target add wasm32-unknown-unknown`.
"""

import argparse
import base64
import gzip
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
PAGE, PLAYER = ROOT / "bindings/web/page", ROOT / "src/render/html"
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "web"
TRIPLE = "wasm32-unknown-unknown"
EXAMPLES = ["demo.xsb", "levels/first.xsb", "levels/spill.xsb", "loading_bay.xsb"]
IMPORT = re.compile(r'^import .* from "(.*)";\n', re.MULTILINE)


def compile_solver() -> bytes:
    flags = [
        "-Ctarget-feature=+simd128",
        # As large a stack as a thread has elsewhere.
        f"-Clink-arg=-zstack-size={2 << 20}",
        # The messages of panics would name the builder's folders.
        f"--remap-path-prefix={os.environ.get('CARGO_HOME', Path.home() / '.cargo')}=cargo",
    ]
    command = f"cargo build --locked --package sokolean-web --profile web --target {TRIPLE}"
    environment = {**os.environ, "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags)}
    subprocess.run(
        [*command.split(), "--target-dir", TARGET], cwd=ROOT, env=environment, check=True
    )
    return (TARGET / TRIPLE / "web/sokolean_web.wasm").read_bytes()


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def join_modules(file: Path, joined: set[Path]) -> str:
    """A module after those that it imports. They share one scope, so their names must differ."""
    if file in joined:
        return ""
    joined.add(file)
    imports = [(file.parent / name).resolve() for name in IMPORT.findall(read(file))]
    return "".join(join_modules(it, joined) for it in imports) + IMPORT.sub("", read(file))


def fill(template: Path, slots: dict[str, str]) -> str:
    return re.sub(r"@@(\w+)@@", lambda slot: slots[slot[1]], read(template))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, nargs="?", default=TARGET / "sokolean.html")
    output = parser.parse_args().output
    slots = {
        "solver": base64.b64encode(gzip.compress(compile_solver(), mtime=0)).decode(),
        "style": read(PLAYER / "player.css") + read(PAGE / "page.css"),
        "player": fill(PLAYER / "player.html", {"title": "", "caption": ""}),
        "script": join_modules(PAGE / "main.js", set()),
        "examples": "\n".join(read(ROOT / "fixtures" / name) for name in EXAMPLES),
    }
    output.write_bytes(fill(PAGE / "page.html", slots).encode())
    print(f"{output}: {output.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
