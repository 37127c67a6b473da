"""The Diagnose RPC: health checks of packs, links, folders, indexes and the store."""

import shlex
import shutil
from collections.abc import Iterator
from itertools import combinations

from notelith.core.errors import NotelithError, Reason
from notelith.engine.view import View
from notelith.folders import guard
from notelith.folders.marks import dialect_word
from notelith.folders.record import place_of
from notelith.lookup import log_marks, source_packs
from notelith.services import folder as folder_service
from notelith.services.note.dialects import proposed_dialect
from notelith.services.pack import detection, type_graph
from notelith.services.schema.validation import catalog_of, check
from notelith.services.search import keywords
from notelith.services.search.indexes import get_search_status
from notelith.services.store import checks
from notelith.store.tables import Source
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.finding_pb2 import FINDING_CODE_UNKNOWN_TYPE, SEVERITY_ERROR, SEVERITY_WARNING
from notelith.v1.pack_service_pb2 import Diagnosis
from notelith.v1.search_service_pb2 import GetSearchStatusRequest
from notelith.v1.store_service_pb2 import CheckStoreRequest

_CHECKED_UNASKED = 20_000
_COUNTED_LINKS = 10_000
# The share of notes that a pack could type, from which it fits badly.
_POOR_FIT = 0.1
# The next search takes up this many notes in well under a second.
_HARMLESS_LAG = 1_000
_LEAST_FREE_BYTES = 256 << 20


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _verdict(check: str, is_problem: object, message: str, fix: str) -> Diagnosis:
    if not is_problem:
        return Diagnosis(check=check, message=message)
    return Diagnosis(check=check, severity=SEVERITY_WARNING, message=message, fix=f"notelith {fix}")


def diagnose(view: View, request: api.DiagnoseRequest) -> api.DiagnoseResponse:
    """Run the health checks, and list the passes and the problems, with commands to fix them."""
    try:
        return _diagnose(view, request)
    except NotelithError as error:
        if error.reason not in (Reason.INTERNAL, Reason.STORE_DAMAGED):
            raise
        with log_marks.latest(view) as now:
            problems = [each for each in _store(now, thorough=True) if each.severity]
        if not any(each.severity == SEVERITY_ERROR for each in problems):
            raise
        return api.DiagnoseResponse(revision=view.revision, problems=problems)


def _diagnose(view: View, request: api.DiagnoseRequest) -> api.DiagnoseResponse:
    reply = api.DiagnoseResponse(revision=view.revision)
    found: list[Diagnosis] = []
    for source in [view.source(request.source)] if request.source else view.sources():
        found += _dialect(view, source)
        for diagnosis in (*_folder(view, source), *_of_source(view, source)):
            diagnosis.source = source.name
            diagnosis.fix += f" --source {shlex.quote(source.name)}" * bool(diagnosis.fix)
            found.append(diagnosis)
    for diagnosis in (*found, *_drift(view), _index(view), *_store(view, request.thorough)):
        (reply.problems if diagnosis.severity else reply.passed).append(diagnosis)
    return reply


def _dialect(view: View, source: Source) -> Iterator[Diagnosis]:
    if proposed := proposed_dialect(view, source):
        word = dialect_word(proposed)
        message = f"its notes look like {word.title()}'s, and are read as plain Markdown"
        fix = f"source set {shlex.quote(source.name)} --dialect {word}"
        diagnosis = _verdict("dialect_chosen", True, message, fix)
        diagnosis.source = source.name
        yield diagnosis


def _folder(view: View, source: Source) -> Iterator[Diagnosis]:
    if not (stored := view.snapshot.folder(source.name)):
        return
    folder = folder_service.describe(view, source.name, stored)
    place, bind = place_of(folder), f"sync {shlex.quote(folder.path)} --watch"
    for why in folder.held:
        flag = f" {guard.FLAG}" * bool(folder.held_deletions)
        yield _verdict("folder_held", True, why, bind + flag)
    if unwritten := folder.unwritten_count:
        message = f"{_count(unwritten, 'note')} changed in the store, and not yet in {place}"
    else:
        message = f"every change has reached its folder, {place}"
    yield _verdict("folder_written", unwritten, message, bind)


def _of_source(view: View, source: Source) -> Iterator[Diagnosis]:
    try:
        pack, _, origin = source_packs.find_active(view, source.name)
    except NotelithError as error:
        if error.reason not in (Reason.INVALID_PACK, Reason.PACK_NOT_FOUND):
            raise
        fix = "notelith schema list"
        yield Diagnosis(check="pack_loads", severity=SEVERITY_ERROR, message=error.message, fix=fix)
        return
    message = f"the active pack is {pack.name}, from {origin}"
    stale = view.snapshot.source(source.name) and pack.identity != source.applied_pack
    message += ", but types and edges still follow an earlier pack" * bool(stale)
    yield _verdict("pack_applied", stale, message, "schema apply")

    catalog, by_type = catalog_of(view, source), type_graph.by_type(view, source)
    if not by_type:
        return
    unknown = [n for n in by_type if not catalog.knows(n) and n not in source.dismissed_types]
    notes = _count(len({id for name in unknown for id in by_type[name]}), "note")
    message = f"{_count(len(unknown), 'undeclared type')} in {notes}"
    yield _verdict("types_declared", unknown, message, "schema review-candidates")
    detected, _ = detection.detect(view, source)
    typeable, total = detected.untyped_before - detected.untyped_after, detected.note_count
    message = f"{total - detected.untyped_before:,} of {_count(total, 'note')} have a type"
    message += f", and {typeable:,} more could" * bool(typeable)
    yield _verdict(
        "pack_fits", typeable >= _POOR_FIT * total and not stale, message, "schema detect --apply"
    )
    findings = check(view, source, catalog, view.ids(source.name))
    count = sum(finding.code != FINDING_CODE_UNKNOWN_TYPE for finding in findings)
    yield _verdict("notes_valid", count, f"{_count(count, 'finding')} against schemas", "validate")
    links, more = view.graph.unresolved(source.name, False, (0, 0), _COUNTED_LINKS)
    message = "over " * bool(more) + _count(len(links), "unresolved link")
    yield _verdict("links_resolve", links, message, "links")
    if source.hybrid_search:
        status = get_search_status(view, GetSearchStatusRequest(source=source.name)).status
        lag = status.note_count - status.embedded_notes
        yield _verdict(
            "embeddings_current", lag, f"{_count(lag, 'note')} not yet embedded", "index"
        )


def _drift(view: View) -> Iterator[Diagnosis]:
    """Report outdated copies of a pack, and packs that disagree on a type's primitive."""
    sources = view.snapshot.sources()
    applied = {source.name: view.stored_pack(source.applied_pack) for source in sources}
    problems = []
    for name, pack in applied.items():
        latest = source_packs.kept_pack(view, pack.name) or source_packs.bundled_pack(pack.name)
        if latest and latest.identity != pack.identity:
            message = f"it has the pack {pack.name} as it was before that pack last changed"
            problems.append(
                _verdict(
                    "source_drift",
                    True,
                    message,
                    f"schema use {pack.name} --source {shlex.quote(name)}",
                )
            )
            problems[-1].source = name
    distinct = [*{pack.identity: (name, pack) for name, pack in applied.items()}.values()]
    for (first, one), (second, other) in combinations(distinct, 2):
        clashes = [
            n
            for n, t in one.types.items()
            if n in other.types and t.primitive != other.types[n].primitive
        ]
        if clashes and one.name != other.name:
            types = "`, `".join(clashes[:5])
            message = f"{first} and {second} disagree on what kind of thing `{types}` is"
            problems.append(
                _verdict("source_drift", True, message, f"schema diff {one.name} {other.name}")
            )
    names = ", ".join(sorted({pack.name for pack in applied.values()}))
    if len(sources) > 1:
        yield from problems or [
            Diagnosis(check="source_drift", message=f"the sources' packs agree: {names}")
        ]
    else:
        yield from problems


def _index(view: View) -> Diagnosis:
    mark = keywords.current(view, allow_stale=True).mark
    lag = len(log_marks.changed_since(mark, view)[0]) if mark else view.snapshot.note_count()
    message = f"the keyword index lacks {_count(lag, 'note')}, which the next search must add first"
    return _verdict(
        "index_current",
        lag > _HARMLESS_LAG,
        message if lag else "the keyword index is current",
        "index",
    )


def _store(view: View, thorough: bool) -> Iterator[Diagnosis]:
    free = shutil.disk_usage(view.store.folder).free
    message = f"the store's disk has {free >> 20:,} MiB free"
    yield _verdict("disk_space", free < _LEAST_FREE_BYTES, message, "compact")
    if not thorough and view.snapshot.note_count() > _CHECKED_UNASKED:
        yield Diagnosis(
            check="store_sound",
            message="not compared with a rebuild, for its size: --thorough does that",
        )
    elif not (found := checks.check_store(view, CheckStoreRequest())).ok:
        yield Diagnosis(
            check="store_sound",
            severity=SEVERITY_ERROR,
            message=f"the store is damaged ({found.problems[0]})",
            fix="notelith check --repair" if found.repairable else "notelith check",
        )
    else:
        yield Diagnosis(check="store_sound", message="all that is derived equals a rebuild")
