# Builds and tries the packages, and keeps them as the run's artifacts. It publishes nothing.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  # The newest cryptography has no wheel for macOS on x86-64.
  PIP_PREFER_BINARY: "1"

defaults:
  run:
    shell: bash

jobs:
  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build the explorer and the sdist
        run: pipx run build --sdist
      - name: Install and try it
        run: .ci/check-packages "$PWD"/dist/*.tar.gz
      - uses: actions/upload-artifact@v5
        with:
          name: sdist
          path: dist/*.tar.gz
          if-no-files-found: error

  # From the sdist, which has the built explorer, so the manylinux image needs no Node.js.
  wheel:
    needs: sdist
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v6
        with:
          name: sdist
      - name: Unpack the sdist
        run: mkdir unpacked && tar -xzf notelith-*.tar.gz -C unpacked --strip-components 1
      - uses: PyO3/maturin-action@v1
        with:
          working-directory: unpacked
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out wheels
      - name: Install and try it
        run: .ci/check-packages "$PWD"/unpacked/wheels/*-abi3-*.whl
      - uses: actions/upload-artifact@v5
        with:
          name: wheel-${{ matrix.target }}
          path: unpacked/wheels/*.whl
          if-no-files-found: error
