"""Running a binding, and reading what a sync did."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

from notelith.folders.binding import RESCAN_SECONDS, Binding
from support.servers import eventually


@contextmanager
def running(pairing, rescan_seconds=RESCAN_SECONDS):
    """A binding in a thread. Yields its reports, once there is one."""
    stop, reports = threading.Event(), []
    with pairing() as paired:
        listener = SimpleNamespace(passed=reports.append, troubled=lambda _: None)
        binding = Binding(paired, listener, rescan_seconds)
        thread = threading.Thread(target=binding.run, args=[stop.is_set])
        thread.start()
        try:
            eventually(lambda: reports)
            yield reports
        finally:
            stop.set()
            thread.join()


def record(api, source=""):
    """What the store says of the source's folder."""
    (folder,) = api.ListFolders(source=source).folders
    return folder


def done(report):
    """A report's steps, as sorted paths by kind."""
    kinds = {}
    for step in sorted(report.steps):
        kinds.setdefault(step.kind.value, []).append(step.path)
    return kinds


def ids(api, **fields):
    replies = api.ExportNotes(omit_data=True, **fields)
    return {file.path: file.id for reply in replies for file in reply.files}


def numbered(count, folder=""):
    return {f"{folder}n{n:03}.md": f"Note {folder}{n}\n" for n in range(count)}
