"""Every command in the query cookbook prints what the page shows."""

import re
import shlex
import shutil

# A command goes on past the end of its line inside single quotes.
STEP = re.compile(r"^\$ ((?:[^'\n]|'[^']*')*)\n((?:(?!\$ ).*\n)*)", re.M)


def test_each_question_has_the_answer_that_is_shown(notelith, checkout):
    shutil.copytree(checkout / "examples", "examples")
    page = (checkout / "docs/query-cookbook.md").read_text("utf-8")
    answered = []
    for section in page.split("\n### "):
        for command in "".join(re.findall(r"```sh\n(.*?)```", section, re.S)).splitlines():
            notelith(command.removeprefix("notelith "))
        blocks = "".join(re.findall(r"```console\n(.*?)```", section, re.S))
        steps = STEP.findall(blocks)
        assert "".join(f"$ {command}\n{shown}" for command, shown in steps) == blocks
        for command, shown in steps:
            program, *arguments = shlex.split(command)
            assert program == "notelith"
            result = notelith("", *arguments)
            assert (result.out, result.err) == (shown, ""), command
            assert len(result.lines) > 1, "the answer has no rows"
        if steps:
            answered.append(int(section.partition(".")[0]))
    assert answered == [*range(1, 21)]
