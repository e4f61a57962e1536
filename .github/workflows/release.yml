# Builds the downloads on each system, and drafts a release of them for a tag. It has not run yet.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup toolchain install stable --profile minimal --target wasm32-unknown-unknown
      # The Windows program is built on Windows, so Linux does not cross-build it.
      - run: python tools/release ${{ runner.os == 'Linux' && '--without windows' || '' }}
        env:
          RUSTUP_TOOLCHAIN: stable
          CHROMIUM: google-chrome
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: target/dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
      - name: Check each system's downloads, and list them all
        run: |
          for system in Linux Windows macOS; do (cd "$system" && sha256sum --check SHA256SUMS); done
          mkdir dist
          cp -- */sokolean-* Linux/LICENSES.txt dist
          (cd dist && sha256sum -- *) > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
