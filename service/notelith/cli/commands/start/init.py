"""`init`: from a folder of notes to a source with a pack that fits it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import chain
from itertools import count as count_from
from pathlib import Path

from notelith.cli import terminal
from notelith.cli.arguments import Args, file_path
from notelith.cli.commands.schema.detection import (
    add_types,
    coverage,
    detected,
    where_found,
)
from notelith.cli.commands.schema.editor import edit_lines
from notelith.cli.commands.start import imports
from notelith.cli.commands.start.sync import open_pairing, show_progress
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.names import source_name
from notelith.folders.locks import Taken
from notelith.folders.recognition import ADOPT_FLAG, OtherFolder
from notelith.folders.record import local_path, path_text
from notelith.folders.report import Did, Skipped
from notelith.v1 import schema_service_pb2 as schemas
from notelith.v1.folder_service_pb2 import ListFoldersRequest, ListFoldersResponse
from notelith.v1.note_service_pb2 import ImportNotesResponse
from notelith.v1.pack_service_pb2 import ProposedType
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse

# The largest types get a question each, and the others share one.
_ASKED_SINGLY = 2


def define_init(parser: Parser) -> None:
    """Define the arguments and handler of `notelith init`."""
    parser.epilog = "No file in DIR is changed. Without a terminal, it asks nothing."
    parser.add_argument("dir", metavar="DIR", type=file_path, help="a folder of notes")
    parser.add_argument("--yes", "-y", action="store_true", help="take every default answer")
    parser.add_argument("--name", default="", help="the new pack's name (default: local)")
    parser.add_argument(
        ADOPT_FLAG, action="store_true", help="make DIR the source's folder in place of another"
    )
    parser.runs(_init)


def _store_folder(session: Session, args: Args) -> tuple[ImportNotesResponse, Skipped]:
    """Sync the folder into its source. Returns import totals and what was skipped."""
    if not args.dir.is_dir():
        return imports.import_path(session, args.dir, strict=False)
    try:
        with open_pairing(session, args.dir, adopt=args.adopt) as pairing:
            report = pairing.sync(keep_notes=True, progress=show_progress)
    except Taken:
        # A binding of this folder is running, which the import does not disturb.
        return imports.import_path(session, args.dir, strict=False)
    except OtherFolder as refusal:
        session.source = _new_source(session, args, refusal)
        return _store_folder(session, args)
    done = report.counts()
    totals = ImportNotesResponse(
        revision=report.revision,
        created=done[Did.CREATED],
        updated=len({step.path for step in report.steps if step.kind is not Did.CREATED}),
        unchanged=report.unchanged,
        failed=[file for _, file in sorted(report.failed.items())],
        findings=report.findings,
        warnings=report.warnings,
        unknown_types=report.unknown_types,
        new_dialect=report.new_dialect,
        suggested_dialect=report.suggested_dialect,
    )
    return totals, Skipped(report.skipped, report.skipped_places)


def source_for(session: Session, folder: Path) -> str:
    """Return the source that has this folder, or else a free name like the folder's."""
    sources = session.pages("ListSources", ListSourcesRequest(), ListSourcesResponse).sources
    folders = session.pages("ListFolders", ListFoldersRequest(omit_count=True), ListFoldersResponse)
    root = folder.resolve()
    own = [each.source for each in folders.folders if local_path(each) == root]
    taken = {source.name for source in sources} | {each.source for each in folders.folders}
    stem = re.sub(r"[^\w.-]+", "-", path_text(Path(root.name))).strip("_.-")[:56] or "notes"
    names = chain(own, [stem], (f"{stem}-{number}" for number in count_from(2)))
    return next(name for name in names if name in own or name not in taken)


def _new_source(session: Session, args: Args, refusal: OtherFolder) -> str:
    """Offer a source named after the folder. Raises the refusal if that is not taken up."""
    name = source_for(session, args.dir)
    if args.yes or terminal.can_ask(session):
        session.out.tell(f"The source {source_name(session.source)} has another folder.")
        question = f"Keep {args.dir} in the source `{name}` instead?"
        if args.yes or terminal.agrees(session, question, default=True):
            session.out.tell(f"Using --source {name}.")
            return name
    refusal.message = refusal.message.replace("--source NAME", f"--source {name}")
    raise refusal


def _init(session: Session, args: Args) -> int:
    out, asking = session.out, terminal.can_ask(session) and not args.yes
    imported, skipped = _store_folder(session, args)
    if not out.json:
        imports.report(session, imported, skipped)
    found = detected(session)
    types = sorted([*found.page_types, *found.extensions], key=lambda type: -type.note_count)
    if not out.json:
        out.lines(
            [
                "",
                *(f"{type.name}: {where_found(type)}" for type in types),
                coverage(found),
                "",
            ]
        )
    fields, strict = True, False
    if asking and types:
        types, fields, strict = _interview(session, types)
    edited = add_types(session, types, fields, args.name) if types else None
    if strict:
        mode = schemas.UpdateSchemaModeRequest(
            source=session.source, mode=schemas.SCHEMA_MODE_STRICT
        )
        session.call("UpdateSchemaMode", mode, schemas.UpdateSchemaModeResponse)
    steps = [*_next_steps(session, args, types)]
    document = imports.import_document(imported, skipped)
    document |= {"page_types": types, "pack": edited and edited.pack, "next_steps": steps}
    outcome = edit_lines(edited, edited.pack.name) if edited else ["The pack stays as it is."]
    out.result(document, [*outcome, "", "Try next:", *(f"  {step}" for step in steps)])
    return 1 if imported.failed else 0


def _interview(
    session: Session, types: Sequence[ProposedType]
) -> tuple[list[ProposedType], bool, bool]:
    """The types to add, whether with their fields, and whether the source is to be strict."""
    alone = types if len(types) <= _ASKED_SINGLY + 1 else types[:_ASKED_SINGLY]
    chosen = [
        t
        for t in alone
        if terminal.agrees(session, f"Call {where_found(t)} `{t.name}`?", default=True)
    ]
    if others := types[len(alone) :]:
        question = f"Add the other {len(others)} types that are listed above?"
        chosen += others if terminal.agrees(session, question, default=True) else []
    fields = terminal.agrees(
        session, "Declare the fields that each type's notes use, all as optional?", default=True
    )
    strict = terminal.agrees(
        session, "Refuse later writes that break a schema or have an unknown type?", default=False
    )
    return chosen, fields, strict


def _next_steps(session: Session, args: Args, types: Sequence[ProposedType]) -> Iterator[str]:
    steps = [
        [verb, *words, type.name]
        for type in types[:1]
        for verb, *words in (("query", "--type"), ("schema", "explain"))
    ]
    steps += [
        ["schema", "graph", "--used"],
        ["search", "WORDS"],
        ["explore", str(args.dir)],
        ["doctor"],
        ["sync", str(args.dir), "--watch"],
    ]
    steps += [["schema", "edit"]] * bool(types)
    given = {"--store": args.store, "--server": args.server, "--source": session.source}
    where = [word for option, value in given.items() if value for word in (option, str(value))]
    return (f"notelith {shlex.join([*step, *where])}" for step in steps)
