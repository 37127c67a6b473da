"""Ticking a task, or giving it another marker."""

import unicodedata

from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.markdown.document import Document, Splice, mismatch
from notelith.markdown.sections import listed_lines
from notelith.v1.edit_pb2 import TaskEdit
from notelith.v1.parsed_note_pb2 import Task, TaskStatus


def set_task(document: Document, edit: TaskEdit) -> Document:
    """Change the marker of the one task that matches, and nothing else."""
    if edit.WhichOneof("state") is None:
        raise invalid("state", "is missing: give done or marker")
    tasks = document.parsed.tasks
    task = _only_task(document, edit)
    start, end = document.range(task.marker_span)
    is_box = document.units[start - 1] == "["
    if edit.HasField("marker"):
        marker = edit.marker if is_box else edit.marker.upper()
    elif task.status == (TaskStatus.TASK_STATUS_DONE if edit.done else TaskStatus.TASK_STATUS_OPEN):
        return document
    elif is_box:
        marker = "x" if edit.done else " "
    elif edit.done:
        marker = "DONE"
    else:
        # Logseq has two workflows, and the page shows which one its writer uses.
        marker = "LATER" if any(t.marker in ("NOW", "LATER") for t in tasks) else "TODO"
    edited = document.after(Splice(start, end, marker))
    wanted = [(t.line, marker if t == task else t.marker, t.text) for t in tasks]
    if not marker or [(t.line, t.marker, t.text) for t in edited.parsed.tasks] != wanted:
        takes = "one character, such as / or -" if is_box else "a word such as DOING or CANCELED"
        raise mismatch(f"{shown(marker)} is no marker: the task on line {task.line} takes {takes}")
    return edited


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _only_task(document: Document, edit: TaskEdit) -> Task:
    """The task with exactly this text, or else the one that holds it in any case."""
    wanted = _fold(edit.text)
    if not (wanted or edit.line):
        raise invalid("text", "is empty: name the task by its text or its line")
    tasks = [task for task in document.parsed.tasks if edit.line in (0, task.line)]
    fits = [task for task in tasks if wanted and task.text == edit.text.strip()]
    fits = fits or [task for task in tasks if wanted in _fold(task.text)]
    named = f" with the text {shown(edit.text)}" * bool(wanted)
    if not fits:
        raise mismatch(f"there is no task{named}" + f" on line {edit.line}" * bool(edit.line))
    if len(fits) > 1:
        lines = listed_lines([task.line for task in fits])
        raise mismatch(f"there are {len(fits):,} tasks{named}, on lines {lines}: give the line")
    return fits[0]
