"""The MCP tools that change many notes in one revision."""

from collections.abc import Sequence
from typing import Any, Literal

from notelith.mcp.arguments import IDENTIFIER, Formatted, InProject, about
from notelith.mcp.project import Project
from notelith.mcp.replies import Reply, Verbatim, count, filled, finding_line, first_few, place
from notelith.mcp.tools import Effect, tool
from notelith.mcp.writes import Editing, edits_of
from notelith.v1 import note_service_pb2 as api

_DRY_RUN = "Show the diff, and change nothing."
_SKIP = "Change the others if some notes cannot be changed."
_DIFF_CHARACTERS = 12_000


class RenameInNotes(InProject, Formatted):
    """The arguments of the `rename_in_notes` tool."""

    kind: Literal["tag", "field", "verb", "type"]
    old_name: str
    new_name: str
    dry_run: bool = about(_DRY_RUN, False)
    skip_failures: bool = about(_SKIP, False)


@tool(Effect.CHANGES, RenameInNotes)
def rename_in_notes(project: Project, args: RenameInNotes) -> Reply:
    """Rename a tag, field, relation verb or note type in all notes, in every form that it takes."""
    request = api.RenameInNotesRequest(
        source=project.name,
        kind=api.NameKind.Value(f"NAME_KIND_{args.kind.upper()}"),
        old_name=args.old_name,
        new_name=args.new_name,
        skip_failures=args.skip_failures,
        validate_only=args.dry_run,
    )
    reply = project.caller.call("RenameInNotes", request, api.RenameInNotesResponse)
    return _report(reply, args.dry_run)


class MergeNotes(InProject, Formatted):
    """The arguments of the `merge_notes` tool."""

    identifier: str = about(f"The note that goes. {IDENTIFIER}")
    into: str = about("The note that stays.")
    dry_run: bool = about(_DRY_RUN, False)


@tool(Effect.CHANGES, MergeNotes)
def merge_notes(project: Project, args: MergeNotes) -> Reply:
    """Make two notes one, keeping all their text, fields, names and links."""
    request = api.MergeNotesRequest(
        source=project.name, ref=args.identifier, into_ref=args.into, validate_only=args.dry_run
    )
    reply = project.caller.call("MergeNotes", request, api.MergeNotesResponse)
    broken = [f"{place(e.path, e.line)}: the link to {e.target} broke" for e in reply.broken_links]
    return _report(reply, args.dry_run, broken)


class EditNotes(Editing):
    """The arguments of the `edit_notes` tool."""

    statement: str = about("Returns the notes, as in MATCH (t:task) WHERE t.due IS NULL RETURN t")
    dry_run: bool = about(_DRY_RUN, False)
    skip_failures: bool = about(_SKIP, False)


@tool(Effect.CHANGES, EditNotes)
def edit_notes(project: Project, args: EditNotes) -> Reply:
    """Apply one edit, as edit_note takes it, to every note that a statement returns."""
    request = api.EditNotesRequest(
        source=project.name,
        statement=args.statement,
        edits=edits_of(args),
        skip_failures=args.skip_failures,
        validate_only=args.dry_run,
    )
    return _report(project.caller.call("EditNotes", request, api.EditNotesResponse), args.dry_run)


def _report(reply: Any, is_dry_run: bool, more: Sequence[str] = ()) -> Reply:
    rewrite: api.Rewrite = reply.rewrite
    paths = first_few(rewrite.paths, rewrite.changed_count)
    skipped = first_few([f"{e.path}: {e.reason}" for e in rewrite.skipped], rewrite.skipped_count)
    notices = first_few([*rewrite.notices, *more, *map(finding_line, rewrite.findings)])
    diff = rewrite.diff[:_DIFF_CHARACTERS]
    notices += ["The diff is cut short."] * (rewrite.diff_truncated or diff != rewrite.diff)
    notes = count(rewrite.changed_count, "note")
    head = (
        f"Would change {notes}." if is_dry_run else f"Changed {notes} (revision {reply.revision})."
    )
    document = {"changed": rewrite.changed_count, "revision": reply.revision, "dry_run": is_dry_run}
    lines = [head, *([Verbatim(diff)] if diff else paths), *(f"Skipped {e}" for e in skipped)]
    extras = filled(paths=paths, skipped=skipped, notices=notices, diff=diff)
    return Reply(document | extras, lines + notices)
