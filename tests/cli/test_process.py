"""What only a real process meets: terminals, closed descriptors, signals and locales."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def finish(process):
    with process:
        out, err = process.communicate(timeout=60)
    return process.returncode, out, err


def on_terminal(notelith, line, typed=b""):
    """Return the exit status, and all that the terminal received."""
    ours, theirs = pty.openpty()
    with notelith.spawn(line, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        # Linux reports the other end's closing as an error.
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return process.returncode, shown.decode()


def test_the_embedded_path_loads_no_grpc(notelith):
    program = (
        "import sys; from notelith.cli.main import main; "
        "assert main(['write', 'a.md', '--content', 'x']) == main(['traverse', 'a']) == 0; "
        "assert not {'grpc', 'asyncio'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("size", [10, 1_000_000])
def test_a_reader_that_leaves_gets_no_message(notelith, size):
    notelith("write a.md", stdin="x" * size)
    reader, writer = os.pipe()
    os.close(reader)
    process = notelith.spawn("get a", stdout=writer)
    os.close(writer)
    assert finish(process) == (1, None, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("size", [10, 1_000_000])
def test_output_that_cannot_be_written_is_an_error(notelith, size):
    notelith("write a.md", stdin="x" * size)
    with Path("/dev/full").open("wb") as full:
        status, _, err = finish(notelith.spawn("get a", stdout=full))
    assert (status, err.count(b"\n")) == (1, 1)
    assert b"No space" in err


def test_closed_input_writes_nothing(notelith):
    status, _, err = finish(notelith.spawn("write a.md", preexec_fn=lambda: os.close(0)))
    assert (status, err.count(b"\n")) == (2, 1)
    notelith("get a", status=1)


def test_closed_output_does_not_stop_a_write(notelith):
    process = notelith.spawn("write a.md --content text", preexec_fn=lambda: os.closerange(1, 3))
    assert finish(process)[0] == 0
    assert notelith("get a").out == "text"
    notelith("check")


def test_ctrl_c_is_one_line(notelith):
    ours, theirs = pty.openpty()
    process = notelith.spawn("write a.md --json", stdin=theirs)
    assert b"Ctrl-D" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    status, out, err = finish(process)
    os.close(ours)
    os.close(theirs)
    assert (status, err) == (1, b"notelith: interrupted\n")
    assert json.loads(out)["error"]["reason"] == "interrupted"


def test_watch_follows_another_process_until_ctrl_c(notelith):
    process = notelith.spawn("watch --json")
    assert "change" not in json.loads(process.stdout.readline())
    written = notelith.json("write a.md", stdin="text")
    change = json.loads(process.stdout.readline())["change"]
    process.send_signal(signal.SIGINT)
    assert finish(process) == (0, b"", b"")
    assert (change["revision"], change["versions"][0]["path"]) == (written["revision"], "a.md")


def test_an_argument_that_is_not_text_is_refused(notelith):
    status, out, err = finish(notelith.spawn("--json get", b"caf\xe9"))
    assert (status, err.count(b"\n")) == (2, 1)
    assert "UTF-8" in json.loads(out)["error"]["message"]


def test_an_ascii_locale_loses_nothing(notelith):
    def run(line):
        status, out, err = finish(notelith.spawn(line, env=ASCII_LOCALE))
        assert (status, err) == (0, b"")
        return out

    notelith.files({"été/회의록.md": "- knows [[Zoë]]\n"})
    run("import été")
    run("write Zoë.md --content 'déjà'")
    assert run("get Zoë") == "déjà".encode()
    assert json.loads(run("traverse Zoë --json"))["nodes"][0]["path"] == "회의록.md"
    assert run("traverse 회의록").endswith(b"`-- knows -> Zo\\xeb (Zo\\xeb.md)\n")
    run("export out")
    assert {path.name for path in Path("out").iterdir()} == {"Zoë.md", "회의록.md"}


def test_a_note_cannot_steer_a_terminal(notelith):
    text = "A note that is long enough to be text.\r\n\x1b]0;owned\x07\x9b2J\u202eend\n"
    notelith("write a.md", stdin=text)
    assert notelith("get a").out == text
    status, shown = on_terminal(notelith, "get a")
    assert status == 0
    assert shown.splitlines()[1] == r"\x1b]0;owned\x07\x9b2J\u202eend"
    printed = notelith("get a --json").out
    assert printed.isascii()
    assert json.loads(printed)["note"]["content"] == text


def test_import_draws_a_bar_only_on_a_terminal(notelith):
    notelith.files({"v/a.md": "a", "v/b.md": "b"})
    status, shown = on_terminal(notelith, "import v")
    assert status == 0
    assert "#] 2/2 files" in shown
    assert notelith("import v").err == ""


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"\n", 1), (b"\x04", 1)])
def test_purge_asks_on_a_terminal(notelith, answer, status):
    notelith("write a.md", stdin="secret")
    assert on_terminal(notelith, "purge a", answer)[0] == status
    assert notelith.paths("query") == (["a.md"] if status else [])
