"""`ingest`, `memory extract` and `memory derive`."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from notelith.cli.arguments import Args, file_path
from notelith.cli.commands.memory import event_files
from notelith.cli.commands.memory.event_files import FileEvent
from notelith.cli.json_output import enum_word, to_document
from notelith.cli.output import count, describe_os_error
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.cli.text_output import first_of
from notelith.core.errors import Reason
from notelith.v1 import memory_service_pb2 as api
from notelith.v1.graph_service_pb2 import NoteFilter, QueryNotesRequest, QueryNotesResponse
from notelith.v1.note_pb2 import TYPE_MATCH_EXACT

_BATCH_EVENTS = 4_000
_BATCH_BYTES = 2 << 20
# A model answers slowly, so batches are small enough to keep making progress.
_MODEL_BATCH_EVENTS = 20


def add_model_option(parser: Parser) -> None:
    """Add `--model`, which has a language model extract more candidates."""
    parser.add_argument(
        "--model", action="store_true", help="ask the model at NOTELITH_LLM_URL for more candidates"
    )


def _add_event_options(parser: Parser) -> None:
    for name in ("lane", "profile", "speaker"):
        parser.add_argument(f"--{name}", default="", help=f"the {name} of events that give none")
    add_model_option(parser)


def define_ingest(parser: Parser) -> None:
    """Define the arguments and handler of `notelith ingest`."""
    parser.epilog = "It exits with 0 if every event is stored, even if candidates were refused."
    parser.add_argument(
        "paths",
        metavar="FILE",
        type=file_path,
        nargs="+",
        help="JSON Lines, .eml, .mbox, .ics or .md; a folder of them; or - for standard input",
    )
    parser.add_argument("--format", choices=event_files.FORMATS, help="(default: by extension)")
    _add_event_options(parser)
    parser.runs(_ingest)


def _ingest(session: Session, args: Args) -> int:
    skipped: list[Path] = []
    files = [file for path in args.paths for file in _files(path, skipped)]

    def events() -> Iterator[FileEvent]:
        for file in files:
            try:
                yield from event_files.read(file, args.format)
            except OSError as error:
                yield FileEvent(str(file), 0, error.strerror or describe_os_error(error))

    session.out.remarks([f"Skipped {count(len(skipped), 'other file')}."] * bool(skipped))
    return send(session, args, events(), {"skipped": len(skipped)})


def _files(path: Path, skipped: list[Path]) -> Iterator[Path]:
    if str(path) != "-":
        path.stat()
    if not path.is_dir():
        yield path
        return
    for file in sorted(each for each in path.rglob("*") if each.is_file()):
        hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        if hidden or not event_files.format_of(file):
            skipped.append(file)
        else:
            yield file


def send(session: Session, args: Args, events: Iterable[FileEvent], more: dict[str, Any]) -> int:
    """Ingest events in batches, and report on them. `more` is added to the JSON document."""
    defaults = {
        key: value for key in ("lane", "profile", "speaker") if (value := getattr(args, key))
    }
    most = _MODEL_BATCH_EVENTS if args.model else _BATCH_EVENTS
    places, failed = deque[list[str]](), list[dict[str, str]]()

    def requests() -> Iterator[api.IngestStreamRequest]:
        batch, where, size = list[Any](), list[str](), 0
        for found in chain(events, [None]):
            if found and isinstance(found[2], str):
                reason = Reason.UNREADABLE_NOTE.name.lower()
                failed.append(
                    {"place": found[0], "id": "", "reason": found[2], "error_reason": reason}
                )
                continue
            if found is None or len(batch) == most or (batch and size + found[1] > _BATCH_BYTES):
                places.append(where)
                fields = {"source": session.source, "events": batch, "use_model": args.model}
                yield api.IngestStreamRequest(batch=fields)  # type: ignore[arg-type]
                batch, where, size = [], [], 0
            if found and isinstance(found[2], dict):
                batch.append(defaults | found[2] if defaults else found[2])
                where.append(found[0])
                size += found[1]

    total = api.IngestResponse()
    for reply in session.caller.call_each("IngestStream", requests(), api.IngestStreamResponse):
        batch, where = reply.batch, places.popleft()
        for each in batch.failed:
            known = {
                "id": each.id,
                "reason": each.reason,
                "error_reason": each.error_reason.lower(),
            }
            failed.append({"place": where[each.index], **known})
        del batch.ids[:], batch.failed[:]
        add_up(total, batch)
    document = to_document(total) | {"failed": failed} | more
    del document["ids"]
    counts = f"{total.created:,} created, {total.unchanged:,} unchanged, {len(failed):,} failed"
    session.out.remarks(refusals(total))
    session.out.remarks(f"{each['place']}: failed: {each['reason']}" for each in failed)
    session.out.result(document, [f"{counts}; {_statements(total)}"])
    return 1 if failed else 0


def add_up(total: Any, reply: Any) -> None:
    """Merge a batch's reply into `total`, summing the counts. It also modifies `reply`."""
    for name in ("created", "changed", "updated", "unchanged", "accepted"):
        if hasattr(reply, name):
            setattr(reply, name, getattr(reply, name) + getattr(total, name))
    reply.revision = max(reply.revision, total.revision)
    total.MergeFrom(reply)


def _statements(reply: api.IngestResponse | api.DeriveEventsResponse) -> str:
    accepted = count(reply.accepted, "statement")
    return f"{accepted}, {len(reply.rejected):,} refused (revision {reply.revision})"


def refusals(reply: api.IngestResponse | api.DeriveEventsResponse) -> Iterator[str]:
    """Yield lines for the rejected candidates, and for the events on which the model failed."""
    lines = [f"{e.event}: refused: {e.message} [{enum_word(e, 'reason')}]" for e in reply.rejected]
    yield from first_of(lines, "refusal")
    lines = [f"{each.id}: stored without the model: {each.reason}" for each in reply.model_failures]
    yield from first_of(lines, "event")


def define_extract(parser: Parser) -> None:
    """Define the arguments and handler of `notelith memory extract`."""
    parser.add_argument("refs", metavar="REF", nargs="*", help="(default: every extractable note)")
    _add_event_options(parser)
    parser.runs(_extract)


def _extract(session: Session, args: Args) -> int:
    named = [(ref, ref) for ref in args.refs]
    if not named:
        asked = api.GetVocabularyRequest(source=session.source)
        types = session.call("GetVocabulary", asked, api.GetVocabularyResponse).extractable_types
        wanted = NoteFilter(types=types, type_match=TYPE_MATCH_EXACT)
        request = QueryNotesRequest(source=session.source, filter=wanted)
        notes = session.pages("QueryNotes", request, QueryNotesResponse).notes if types else []
        named = [(note.path, note.id) for note in notes]
    return send(session, args, [FileEvent(place, 4096, {"note": ref}) for place, ref in named], {})


def define_derive(parser: Parser) -> None:
    """Define the arguments and handler of `notelith memory derive`."""
    parser.add_argument("events", metavar="EVENT", nargs="*", help="an id (default: every event)")
    add_model_option(parser)
    parser.runs(_derive)


def _derive(session: Session, args: Args) -> int:
    request = api.DeriveEventsRequest(
        source=session.source, events=args.events, use_model=args.model
    )
    request.page_size = _MODEL_BATCH_EVENTS if args.model else _BATCH_EVENTS
    total = api.DeriveEventsResponse()
    while True:
        reply = session.call("DeriveEvents", request, api.DeriveEventsResponse)
        request.page_token, reply.next_page_token = reply.next_page_token, ""
        add_up(total, reply)
        if not request.page_token:
            break
    session.out.remarks(refusals(total))
    session.out.remarks(f"failed: {each.reason}" for each in total.failed)
    counts = f"{total.changed:,} changed, {total.unchanged:,} unchanged"
    session.out.result(total, [f"{counts}; {_statements(total)}"])
    return 1 if total.failed or total.model_failures else 0
