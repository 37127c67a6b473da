"""The manual's commands give what they show, its links hold, and the reference is current."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from support.transcripts import Transcript

PAGES = sorted(
    {*Path(__file__).parents[2].glob("docs/*.md")}
    - {*Path(__file__).parents[2].glob("docs/README.md")}
)
# These have no session at a terminal, or have tests of their own.
_TESTED_ELSEWHERE = {
    *("api-reference", "embedded", "query-cookbook"),
    *("architecture", "cluster", "glossary", "guarantees", "performance"),
}


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="argparse lays help out anew from 3.13")
def test_the_command_reference_is_current(checkout):
    tool = runpy.run_path(str(checkout / "tools/generate_cli_docs.py"))
    assert tool["PAGE"].read_text("utf-8") == tool["render"](), "run tools/generate_cli_docs.py"


def test_the_readme_shows_what_its_commands_print(notelith, checkout):
    with Transcript(notelith, checkout) as transcript:
        # The first screen relies on what `make run` imports.
        (importing,) = re.findall(r"/notelith (.* import .*)", (checkout / "Makefile").read_text())
        notelith(importing.replace("$(STORE)", ".notelith"))
        transcript.follow(checkout / "README.md")


@pytest.mark.parametrize("page", [p.stem for p in PAGES if p.stem not in _TESTED_ELSEWHERE])
def test_a_page_shows_what_its_commands_print(notelith, checkout, page):
    with Transcript(notelith, checkout) as transcript:
        transcript.follow(checkout / f"docs/{page}.md")


def test_the_contents_list_every_page(checkout):
    contents = (checkout / "docs/README.md").read_text("utf-8")
    assert set(re.findall(r"\]\(([\w-]+)\.md\)", contents)) == {page.stem for page in PAGES}


def test_every_link_finds_its_file_and_heading(checkout):
    def prose(page):
        return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", prose(page), re.M)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = []
    for page in [*checkout.glob("*.md"), *checkout.glob("docs/*.md")]:
        text = re.sub(r"(`+).+?\1", "code", prose(page))
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_example_vault_is_sound(notelith, checkout):
    report = notelith.json("import", str(checkout / "examples/vault"))
    assert (report["created"], report["warnings"], report["findings"]) == (12, [], [])
    assert [link["target"] for link in notelith.json("links")["links"]] == ["Cloudy Night Talk"]
