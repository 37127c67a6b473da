"""Maturin's build backend, after a step that builds the explorer where Node.js is present."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

WEB = Path(__file__).parent

os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def _build_explorer() -> None:
    # An sdist has the built files in place of their sources.
    if not (WEB / "package.json").exists():
        return
    steps = [["ci", "--ignore-scripts", "--loglevel=error"], ["run", "build"]]
    npm = shutil.which("npm")
    if not npm or any(subprocess.run([npm, *step], cwd=WEB).returncode for step in steps):
        print("Building without the explorer, which needs Node.js 20 or later.", file=sys.stderr)


def build_wheel(*arguments: Any, **options: Any) -> str:
    _build_explorer()
    return str(maturin.build_wheel(*arguments, **options))


def build_editable(*arguments: Any, **options: Any) -> str:
    _build_explorer()
    return str(maturin.build_editable(*arguments, **options))


def build_sdist(*arguments: Any, **options: Any) -> str:
    _build_explorer()
    return str(maturin.build_sdist(*arguments, **options))
