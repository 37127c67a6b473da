"""The README's and the tutorial's commands give what they show, and the reference is current."""

import re
import runpy
import shlex
import shutil
import sys

import pytest


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="argparse lays help out anew from 3.13")
def test_the_command_reference_is_current(checkout):
    tool = runpy.run_path(str(checkout / "tools/generate_cli_docs.py"))
    assert tool["PAGE"].read_text("utf-8") == tool["render"](), "run tools/generate_cli_docs.py"


def test_the_readme_shows_what_its_commands_print(notelith, checkout):
    shutil.copytree(checkout / "examples", "examples")
    # The first screen relies on what `make run` imports.
    (importing,) = re.findall(r"/notelith (.* import .*)", (checkout / "Makefile").read_text())
    notelith(importing.replace("$(STORE)", ".notelith"))
    follow(notelith, checkout / "README.md")


def test_the_tutorial_shows_what_its_commands_print(notelith, checkout):
    shutil.copytree(checkout / "examples", "examples")
    follow(notelith, checkout / "docs/tutorial.md")


@pytest.mark.parametrize("page", ["import-export", "many-notes"])
def test_a_guide_shows_what_its_commands_print(notelith, checkout, page):
    shutil.copytree(checkout / "examples", "examples")
    follow(notelith, checkout / f"docs/{page}.md", "import")


def follow(notelith, page, main_command="traverse"):
    blocks = re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.S)
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)
    assert any(main_command in command for command, _ in steps)
    for command, shown in steps:
        program, *arguments = shlex.split(command)
        assert program in ("notelith", ".venv/bin/notelith")
        result = notelith("--store .notelith", *arguments)
        assert result.err + result.out == shown, command


def test_the_readme_lists_every_page(checkout):
    linked = set(re.findall(r"\]\((docs/[^)#]+\.md)", (checkout / "README.md").read_text("utf-8")))
    assert linked == {f"docs/{page.name}" for page in (checkout / "docs").glob("*.md")}


def test_the_example_vault_is_sound(notelith, checkout):
    report = notelith.json("import", str(checkout / "examples/vault"))
    assert (report["created"], report["warnings"], report["findings"]) == (12, [], [])
    assert [link["target"] for link in notelith.json("links")["links"]] == ["Cloudy Night Talk"]
