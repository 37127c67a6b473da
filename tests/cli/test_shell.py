"""`notelith shell`, in a real pseudo-terminal, and the words that it completes."""

import json
import os
import re
import signal
import stat
import sys
from contextlib import ExitStack, closing, contextmanager

import pexpect
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from notelith.cli.arguments import GLOBAL_DEFAULTS, Args
from notelith.cli.commands.find.shell import words
from notelith.cli.commands.find.shell.completion import StatementCompleter
from notelith.cli.commands.find.shell.interpreter import Interpreter
from notelith.cli.output import Output
from notelith.cli.session import Session
from notelith.core.statement_text import BUILT_IN_PROPERTIES
from notelith.v1.query_service_pb2 import RunQueryRequest
from support.servers import PATIENCE_SECONDS, Server

VAULT = {
    "Kiln.md": "---\ntype: oven\nTop Heat: 1300\n3d: yes\n---\n- fired_by [[Bo]]\n",
    "Bo.md": "---\ntype: potter\n---\n",
}
UP, CONTROL_C, CONTROL_D, CONTROL_R = "\x1b[A", "\x03", "\x04", "\x12"
# The line editor switches bracketed paste on as it starts to read, and off when it has a line.
READING, HAS_READ = "\x1b[?2004h", "\x1b[?2004l"


class Terminal:
    def __init__(self, child):
        self.child = child
        self.greeting = self.output()

    def output(self):
        """What was printed before the next prompt."""
        self.child.expect_exact(READING)
        return re.sub(r"\x1b\[[?\d;]*[A-Za-z]|\r", "", self.child.before)

    def send(self, keys):
        self.child.send(keys)
        self.child.expect_exact(HAS_READ)

    def __call__(self, keys):
        self.send(f"{keys}\r")
        return self.output()

    def complete(self, keys, shown):
        self.child.send(f"{keys}\t")
        self.child.expect_exact(shown)


@contextmanager
def shell(*options, leave=CONTROL_D):
    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    child = pexpect.spawn(
        sys.executable,
        ["-m", "notelith.cli", "shell", *options],
        env=environment,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
        dimensions=(40, 200),
        # A background job ignores Ctrl-C, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with closing(child):
        yield Terminal(child)
        child.send(leave)
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0, child.before


@pytest.fixture
def history(notelith):
    from platformdirs import user_state_path

    return user_state_path("notelith", appauthor=False) / "shell-history"


def test_a_statement_spans_lines_and_ends_at_its_own_semicolon(notelith):
    notelith.vault(VAULT)
    with shell() as ask:
        assert "heat\n1300\n(1 row, " in ask("MATCH (n:oven) // a;\rRETURN n.top_heat AS heat;")
        assert "t\na;\\nb\n" in ask("RETURN 'a;\rb' AS t;")
        assert "n\n2\n" in ask("RETURN 1 + 1 AS n\r")
        pasted = ask("\x1b[200~:param a=6\nRETURN $a * 7;\nRETURN 1,\n  nope;\nRETURN 99;\x1b[201~")
        assert "\n42\n" in pasted
        assert pasted.endswith("\n    nope\n    ^\n")
        assert "line 2, column 3" in pasted


def test_commands_change_how_statements_run(notelith):
    notelith.vault(VAULT)
    notelith("write Cup.md --source shop", stdin="cup")
    count = "MATCH (n) RETURN count(n) AS n;"
    with shell("--param", "who=Bo", leave=":quit\r") as ask:
        assert ":param [NAME[=VALUE]]" in ask(":help")
        assert "did you mean :source?" in ask(":sorce")
        ask(":param day = 2026-07-20")
        assert "$day  date  2026-07-20\n$who  text  Bo\n" in ask(":param")
        ask(":param who")
        assert "notelith: " in ask("RETURN $who;")
        ask(":source shop")
        assert "absent" in ask(":source absent")
        assert "n\n1\n" in ask(count)
        ask(":source *")
        assert "n\n3\n" in ask(count)
        ask(":revision 1")
        assert "n\n2\n" in ask(count)
        assert "notelith: " in ask(":revision 99")
        assert "not a number" in ask(":limit none")
        ask(":limit 1")
        ask(":format csv")
        assert "a,b\n'=1,-1\nThere are more" in ask("UNWIND [1, 2] AS n RETURN '=1' AS a, -n AS b;")
        ask(":format json")
        assert json.loads(re.search(r"\{.*", ask("RETURN $day.year;"))[0])["rows"] == [[2026]]


@pytest.mark.parametrize("served", [False, True])
def test_control_c_stops_a_statement_or_drops_a_line_and_the_shell_goes_on(notelith, served):
    notelith.vault(VAULT)
    endless = "UNWIND range(1, 999999) AS a UNWIND range(1, 999999) AS b RETURN max(a % b);"
    with ExitStack() as stack:
        if served:
            stack.enter_context(Server(notelith.folder / "store"))
        ask = stack.enter_context(shell("--max-time", "600"))
        ask.send(f"RETURN 1; {endless}\r")
        ask.child.expect_exact("(1 row")
        ask.child.sendintr()
        assert "Stopped." in ask.output()
        ask.send(f"RETURN nonsense\r{CONTROL_C}")
        ask.output()
        assert "n\n2\n" in ask("MATCH (n) RETURN count(n) AS n;")


def test_history_outlives_the_shell_and_is_private(notelith, history):
    with shell() as ask:
        ask("RETURN 6\r* 7 AS é;")
        ask("RETURN 'other';")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (history, history.parent)] == [
        0o600,
        0o700,
    ]
    with shell() as ask:
        ask("")
        ask.child.send(UP)
        ask.child.expect_exact("'other'")
        assert "é\n42\n" in ask(UP)
        ask.child.send(f"{CONTROL_R}oth")
        ask.child.expect_exact("er';")
        assert "\nother\n" in ask("\r")
    with shell("--no-history") as ask:
        ask("RETURN 'secret';")
    assert "secret" not in history.read_text("utf-8")


def test_a_history_that_cannot_be_saved_is_told_once(notelith, history):
    with shell() as ask:
        history.unlink()
        history.mkdir()
        assert "not being saved" in ask("RETURN 1;")
        assert "not being saved" not in ask("RETURN 2;")
    with shell() as ask:
        assert "not being saved" in ask.greeting
        assert "(1 row" in ask("RETURN 3;")


def test_tab_completes_names_even_of_notes_written_meanwhile(notelith):
    notelith.vault(VAULT)
    with shell() as ask:
        ask.complete("MATCH (n:ov", "en")
        ask.complete(")-[:fi", "red_by")
        ask.complete("]->() RETURN n.to", "p_heat")
        assert "\n1300\n" in ask(";")
        notelith("write Cup.md", stdin="---\ntype: vessel\n---\n")
        ask.complete("MATCH (n:ve", "ssel")
        assert "Cup.md" in ask(") RETURN n;")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("MATCH (n) ret", ["RETURN"]),
        ("RETURN toup", ["toUpper"]),
        ("RETURN duration.be", ["duration.between"]),
        ("MATCH (n:", ["oven", "potter"]),
        ("MATCH (n:oven|P", ["potter"]),
        ("MATCH (n) WHERE n:o", ["oven"]),
        ("MATCH (n)<-[r:", ["fired_by"]),
        ("MATCH (n) RETURN [(n)-->(m:p", ["potter"]),
        ("MATCH (n {title: 'a', to", ["top_heat"]),
        ("MATCH (n {title: toup", ["toUpper"]),
        ("MATCH (n) RETURN n.ti", ["title"]),
        ("MATCH (n) RETURN n.3", ["`3d`"]),
        ("MATCH (n) RETURN n.`3", ["`3d`"]),
        ("CALL gr", [name for name in words.PROCEDURES if name.startswith("graph.")]),
        ("call notes.un", ["notes.unlinkedMentions"]),
        ("CALL notes.search('a') YIELD node, s", ["score", "snippet"]),
        ("RETURN $", ["who"]),
        ("RETURN 'ret", []),
        ("RETURN 1 // ret", []),
        (":fo", [":format"]),
        (":format c", ["csv"]),
        (":source ", ["main"]),
    ],
)
def test_what_is_offered_depends_on_the_place(notelith, typed, offered):
    notelith.vault(VAULT)
    with closing(Session(Args(**GLOBAL_DEFAULTS), Output(json=False))) as session:
        interpreter = Interpreter(session, RunQueryRequest(parameters={"who": {}}), "table")
        offers = StatementCompleter(interpreter).get_completions(Document(typed), CompleteEvent())
        assert [offer.text for offer in offers] == offered


def test_the_words_are_the_engines(notelith, checkout):
    notelith.vault(VAULT)
    calls = "\n".join(f"RETURN {name}()" for name in [*words.FUNCTIONS, "nonesuch"])
    assert re.findall("no function `(.*?)`", notelith("query -", stdin=calls, status=1).err) == [
        "nonesuch"
    ]
    calls = "\n".join(f"CALL {name}(null) YIELD no RETURN 1" for name in words.PROCEDURES)
    calls = re.sub(r"(labels|tags)\(null", r"\1(", calls)
    said = re.findall(r"(\S+)\(\) yields (.*), not", notelith("query -", stdin=calls, status=1).err)
    assert {name: tuple(columns.split(", ")) for name, columns in said} == words.PROCEDURES
    manual = (checkout / "docs/queries.md").read_text("utf-8")
    assert set(re.findall(r"`((?:notes|graph)\.\w+)\(", manual)) == words.PROCEDURES.keys()
    statement = f"MATCH (n) RETURN {', '.join(f'n.{name}' for name in BUILT_IN_PROPERTIES)}"
    assert notelith.json("query", statement)["notices"] == []


def test_the_shell_needs_a_terminal_and_nothing_else_loads_its_editor(notelith):
    assert "query -" in notelith("shell", status=2).err
    with notelith.spawn("completion bash", env={"PYTHONPROFILEIMPORTTIME": "1"}) as process:
        script, imports = process.communicate()
    assert (b"no-history" in script, b"prompt_toolkit" in imports) == (True, False)
