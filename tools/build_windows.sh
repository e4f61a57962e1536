#!/bin/sh
# Cross-builds sokolean.exe on Debian, and prints its path. Arguments go to `cargo build`.
set -eu
cd "$(dirname "$0")/.."
triple=x86_64-pc-windows-gnu
target=${CARGO_TARGET_DIR:-target}/windows

.ci/debian x86_64-w64-mingw32-gcc gcc-mingw-w64-x86-64 >&2
toolchain=$(.ci/toolchain)
# The toolchain has no standard library for this target, so that is built from its source.
export PATH="$toolchain/bin:$PATH" RUSTC_BOOTSTRAP=1
objects=$toolchain/lib/rustlib/$triple/lib
mkdir -p "$objects"
for name in rsbegin rsend; do
    rustc --target $triple --emit obj -o "$objects/$name.o" \
        "$toolchain/lib/rustlib/src/rust/library/rtstartup/$name.rs"
done
cargo build --locked -Zbuild-std --target $triple --target-dir "$target" "$@"

case " $* " in *" --release "*) profile=release ;; *) profile=debug ;; esac
echo "$target/$triple/$profile/sokolean.exe"
