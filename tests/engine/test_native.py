"""The native module's text helpers, and its stub against the binary."""

import difflib
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from notelith import _native

NO_END = "\\ No newline at end of file\n"


def diff(old: str, new: str) -> str:
    return _native.unified_diff(old, new, "old", "new")


def patched(old: list[str], patch: str) -> list[str]:
    """Apply a diff of lines that end in LF, checking its ranges and context."""
    result: list[str] = []
    at = 0
    for hunk in re.split(r"^@@ ", patch, flags=re.MULTILINE)[1:]:
        header, *lines = hunk.splitlines(keepends=True)
        (old_start, old_count), (new_start, new_count) = (
            (int(start), int(count or 1)) for start, count in re.findall(r"(\d+),?(\d*)", header)
        )
        before = [line[1:] for line in lines if line[0] != "+"]
        after = [line[1:] for line in lines if line[0] != "-"]
        start = old_start - bool(old_count)
        result += old[at:start]
        at = start + old_count
        assert old[start:at] == before
        assert (len(result), len(after)) == (new_start - bool(new_count), new_count)
        result += after
    return result + old[at:]


def test_a_diff_has_the_format_of_difflib():
    old = [f"line {number}\n" for number in range(40)]
    new = ["first\n", *old[:6], "changed\n", *old[7:20], *old[22:], "last\n"]
    for one, other in ((old, new), ([], old), (old[:1], []), (old, old), ([], [])):
        expected = "".join(difflib.unified_diff(one, other, "old", "new"))
        assert diff("".join(one), "".join(other)) == expected


def test_a_diff_splits_lines_at_lf_crlf_and_a_lone_cr_only():
    assert diff("a\rb\r\nc\x0c\u2028d", "a\rB\r\nc\x0c\u2028d") == (
        "--- old\n+++ new\n@@ -1,3 +1,3 @@\n a\r\n-b\r\n+B\r\n c\x0c\u2028d\n" + NO_END
    )
    assert diff("a", "a\n") == f"--- old\n+++ new\n@@ -1 +1 @@\n-a\n{NO_END}+a\n"


@pytest.mark.parametrize(("cases", "most_lines"), [(2000, 30), (1, 300_000)])
def test_a_diff_turns_the_old_text_into_the_new(cases, most_lines):
    chance = random.Random(1)
    for _ in range(cases):
        lines = [f"{number}\n" for number in range(chance.choice((2, 5, 40)))]
        old, new = (chance.choices(lines, k=chance.randrange(most_lines)) for _ in range(2))
        assert patched(old, diff("".join(old), "".join(new))) == new


@pytest.mark.parametrize(
    ("text", "columns"),
    [("", 0), ("plain", 5), ("日本語", 6), ("e\u0301", 1), ("🙂", 2), ("👩\u200d🔬", 2)],
)
def test_display_width_counts_terminal_columns(text, columns):
    assert _native.display_width(text) == columns


def test_the_stub_matches_the_binary(tmp_path):
    pytest.importorskip("mypy", reason="stubtest is part of mypy, which is not installed")
    # A copy of the stub alone, so that mypy does not check the rest of the package first.
    package = tmp_path / "stubs" / "notelith"
    package.mkdir(parents=True)
    (package / "__init__.pyi").touch()
    (package / "_native.pyi").write_bytes(
        Path(_native.__file__).with_name("_native.pyi").read_bytes()
    )
    (tmp_path / "mypy.ini").write_text("[mypy]\nmypy_path = stubs\n")
    command = ["-m", "mypy.stubtest", "--concise", "--mypy-config-file", "mypy.ini"]
    # PyO3 adds `__all__` to every module.
    (tmp_path / "allowed.txt").write_text("notelith._native.__all__\n")
    command += ["--allowlist", "allowed.txt"]
    result = subprocess.run(
        [sys.executable, *command, "notelith._native"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
