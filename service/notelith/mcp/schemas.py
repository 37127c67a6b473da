"""The MCP tools that validate notes, and infer and compare schemas."""

from collections import Counter

from pydantic import Field

from notelith.core.errors import invalid
from notelith.mcp.arguments import IDENTIFIER, Formatted, InProject, Paged, about
from notelith.mcp.project import Project
from notelith.mcp.replies import (
    Document,
    Page,
    Reply,
    Verbatim,
    count,
    filled,
    finding_line,
    first_few,
    word,
)
from notelith.mcp.tools import Effect, tool
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.finding_pb2 import SEVERITY_ERROR, SEVERITY_WARNING, Finding


class Validate(InProject, Formatted, Paged):
    """The arguments of the `schema_validate` tool."""

    note_type: str = about("Check the notes of this type. With neither, every note.", "")
    identifier: str = about(f"Check one note. {IDENTIFIER}", "")
    page_size: int = Field(20, ge=1, le=1_000)


@tool(Effect.READS, Validate)
def schema_validate(project: Project, args: Validate) -> Reply:
    """Check notes against their schemas, and list the notes that have findings."""
    if args.identifier and args.note_type:
        raise invalid("identifier", "and note_type cannot both be given")
    request = api.ValidateNotesRequest(
        source=project.name, ref=args.identifier, type=args.note_type
    )
    whole = api.ValidateNotesResponse()
    notes = 0
    for reply in project.caller.stream("ValidateNotes", request, api.ValidateNotesResponse):
        notes += reply.note_count
        whole.MergeFrom(reply)
    by_note: dict[str, list[Finding]] = {}
    for finding in whole.findings:
        by_note.setdefault(finding.path, []).append(finding)
    severities = Counter(finding.severity for finding in whole.findings)
    errors, warnings = severities[SEVERITY_ERROR], severities[SEVERITY_WARNING]
    failed = {finding.path for finding in whole.findings if finding.severity == SEVERITY_ERROR}
    page = Page(sorted(by_note), args)
    said = [f"{count(notes, 'note')}: {count(errors, 'error')}, {count(warnings, 'warning')}"]
    said += [whole.notice] * bool(whole.notice)
    results = []
    for path in page.items:
        lines = {
            name: first_few([finding_line(f) for f in by_note[path] if f.severity == severity])
            for name, severity in (("errors", SEVERITY_ERROR), ("warnings", SEVERITY_WARNING))
        }
        results.append({"note_identifier": path, "passed": path not in failed} | lines)
        said += lines["errors"] + lines["warnings"]
    undeclared = first_few(whole.undeclared)
    if args.identifier and notes == 1:
        said.append(f"schema: {whole.schema or 'none, so there was nothing to check'}")
    said += [f"not in the schema: {', '.join(undeclared)}"] * bool(undeclared)
    document = {
        "total_notes": notes,
        "valid_count": max(notes - len(failed), 0),
        "warning_count": warnings,
        "error_count": errors,
        "results": results,
    }
    document |= filled(schema=whole.schema, undeclared=undeclared, notice=whole.notice)
    document |= page.document()
    return Reply(document, said + (page.closing("") if by_note else []))


class OfType(InProject, Formatted):
    """The arguments that name a note type, which are all that `schema_diff` takes."""

    note_type: str


class Infer(OfType):
    """The arguments of the `schema_infer` tool."""

    threshold: float = about("The share of notes that must use a field.", 0.25, ge=0, le=1)


@tool(Effect.READS, Infer)
def schema_infer(project: Project, args: Infer) -> Reply:
    """Propose a schema from the notes of a type. It stores nothing: write_note can save it."""
    request = api.InferSchemaRequest(
        source=project.name, type=args.note_type, threshold=args.threshold
    )
    reply = project.caller.call("InferSchema", request, api.InferSchemaResponse)
    excluded = first_few([field.name for field in reply.excluded])
    document = {
        "notes_analyzed": reply.note_count,
        "field_frequencies": [_use(field, reply.note_count) for field in reply.fields],
        "suggested_schema": reply.content,
        "excluded": excluded,
    }
    said = [f"From {count(reply.note_count, 'note')}:"]
    for field in reply.fields:
        place = " (frontmatter)" * (field.place == api.FIELD_PLACE_FRONTMATTER)
        said.append(f"{field.share:.0%} {field.declaration}{place}")
    said += [f"left out: {', '.join(excluded)}"] * bool(excluded)
    said += [f"The type has a schema already: {reply.existing_path}"] * bool(reply.existing_path)
    said += ["", Verbatim(reply.content or "No field is common enough.")]
    return Reply(document | filled(existing_schema=reply.existing_path), said)


@tool(Effect.READS, OfType)
def schema_diff(project: Project, args: OfType) -> Reply:
    """Compare a type's schema with what its notes really use."""
    request = api.DiffSchemaRequest(source=project.name, type=args.note_type)
    reply = project.caller.call("DiffSchema", request, api.DiffSchemaResponse)
    document: Document = {"schema_found": True, "schema": reply.schema}
    document |= {"new_fields": [], "dropped_fields": [], "cardinality_changes": [], "other": []}
    for drift in reply.drift:
        if drift.kind in (api.DRIFT_KIND_NEW_FIELD, api.DRIFT_KIND_UNUSED_FIELD):
            name = "new_fields" if drift.kind == api.DRIFT_KIND_NEW_FIELD else "dropped_fields"
            document[name].append(_use(drift.field, reply.note_count))
        else:
            name = "cardinality_changes" if drift.kind == api.DRIFT_KIND_CARDINALITY else "other"
            document[name].append(drift.message)
    head = f"{count(reply.note_count, 'note')} against {reply.schema}:"
    return Reply(document, [head, *([drift.message for drift in reply.drift] or ["no drift"])])


def _use(field: api.FieldUse, total: int) -> Document:
    return {
        "name": field.name,
        "source": word(api.FieldPlace, field.place),
        "count": field.note_count,
        "total": total,
        "percentage": round(field.share, 3),
    } | filled(sample_values=list(field.samples), declaration=field.declaration)
