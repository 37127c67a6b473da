"""`ImportNotesRequest.marks`, in process and over gRPC."""

import pytest

from notelith.core.errors import NotelithError
from notelith.services.note import imports
from notelith.v1.note_pb2 import DIALECT_LOGSEQ, DIALECT_NOTION

PAGE = {"Studio 0123456789abcdef0123456789abcde1.md": "x"}


def test_without_marks_nothing_is_detected(api):
    assert not api.load(PAGE, folder="/vault").new_dialect
    assert not api.ListSources().sources[0].dialect


def test_empty_marks_leave_it_to_the_names(served_api):
    reply = served_api.load(PAGE, marks={})
    assert (reply.new_dialect, reply.revision) == (DIALECT_NOTION, 1)
    assert served_api.GetNote(ref="Studio").note.path in PAGE


def test_bad_marks_are_refused(api):
    naming = {"journal_file_format": "y" * 101}
    for marks in ({"dialect": 9}, {"dialect": DIALECT_LOGSEQ, "page_naming": naming}):
        with pytest.raises(NotelithError, match=r"no Dialect|over 100"):
            api.load(PAGE, marks=marks)


def test_a_batch_is_parsed_once(api, monkeypatch):
    made, drafted = [], imports.Drafted

    def record(batch, rules):
        made.append((drafted(batch, rules), rules))
        return made[-1][0]

    monkeypatch.setattr(imports, "Drafted", record)
    api.load({"a___b.md": "x"}, marks={"dialect": DIALECT_LOGSEQ})
    ((batch, first_rules),) = made
    assert batch.rules is first_rules
    assert api.GetNote(ref="a/b").note.path == "a___b.md"
