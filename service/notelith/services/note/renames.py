"""Renaming a tag, a field, a verb or a type throughout a source."""

from collections.abc import Sequence

from notelith import _native
from notelith._native import snake
from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.engine.change import Change
from notelith.lookup.index_check import check_index
from notelith.lookup.source_packs import writable_source
from notelith.markdown import meaning
from notelith.markdown.document import Document
from notelith.markdown.frontmatter import Setting, set_field
from notelith.schema.pack import DEFAULT_TYPE
from notelith.services.note.rewrites import Rewriter
from notelith.services.note.writes import check_unlocked
from notelith.v1 import note_service_pb2 as api

_KINDS = {
    api.NAME_KIND_TAG: "tag",
    api.NAME_KIND_FIELD: "field",
    api.NAME_KIND_VERB: "verb",
    api.NAME_KIND_TYPE: "type",
}
_NOTES_AT_ONCE = 20_000
_LONGEST_NAME = 1_000


def rename_in_notes(change: Change, request: api.RenameInNotesRequest) -> api.RenameInNotesResponse:
    """Rename in every note of a source that the caller may change."""
    if not (kind := _KINDS.get(request.kind)):
        raise invalid("kind", "must be tag, field, verb or type")
    old = _checked("old_name", kind, request.old_name)
    new = _checked("new_name", kind, request.new_name)
    source = writable_source(change, change.source(request.source).name)
    rewriter = Rewriter(change, source, ignore_lock=request.ignore_lock)
    check_index(change)
    if not rename(rewriter, change.ids(source.name), kind, old, new):
        rewriter.notices.append(
            f"no note has the {kind} {shown(old)}, or each has its new spelling"
        )
    pack = change.stored_pack(source.applied_pack)
    is_verb = any(snake(verb["name"]) == snake(old) for verb in pack.section("link_types"))
    if (kind == "verb" and is_verb) or (kind == "type" and pack.declares(old)):
        rewriter.notices.append(
            f"the pack {pack.name} also has the {kind} {shown(old)}, and its rules still give it"
        )
    report = rewriter.report(skip_failures=request.skip_failures, with_diff=request.validate_only)
    return api.RenameInNotesResponse(rewrite=report)


def _checked(field: str, kind: str, given: str) -> str:
    name = given.strip().removeprefix("#" if kind == "tag" else "")
    if not name or (kind != "tag" and not snake(name)):
        raise invalid(field, f"is {shown(given)}, which is no name")
    if not name.isprintable() or len(name) > _LONGEST_NAME:
        raise invalid(field, f"must be one line of at most {_LONGEST_NAME:,} characters")
    return name


def rename(rewriter: Rewriter, ids: Sequence[int], kind: str, old: str, new: str) -> int:
    """Rename in these notes, and return how many of them have the old name."""
    change, found = rewriter.change, 0
    rules, source = change.rules(rewriter.source), rewriter.source.name
    # A type may be written as a link, and in Logseq a tag is one.
    namesakes = change.graph.look_up(source, old) if kind in ("tag", "type") else []
    linkers = set(change.graph.linkers(source, [old])) if namesakes else set()
    for at in range(0, len(ids), _NOTES_AT_ONCE):
        change.call.check_deadline()
        some = ids[at : at + _NOTES_AT_ONCE]
        made = _native.Renaming(change.graph, rules, some, (kind, old, new), rewriter.ignore_lock)
        for id in made.locked:
            note = change.note(id)
            try:
                check_unlocked(note, ignore_lock=False)
            except NotelithError as error:
                rewriter.fail(note.path, error)
        for id, cause in made.failed:
            rewriter.fail(change.note(id).path, NotelithError(Reason.EDIT_MISMATCH, cause))
        batch = _native.Batch(made.batch)
        rewriter.store(batch)
        rewriter.edit(made.with_repeats, _without_repeated_tags)
        found += len(batch) + len(made.locked) + len(made.failed)
        if kind == "type" and snake(old) not in (snake(new), DEFAULT_TYPE):
            found += _declare_type(rewriter, some, old, new)
    if linkers and (lost := linkers.difference(change.graph.linkers(source, [old]))):
        path = change.note(namesakes[0]).path
        rewriter.notices.append(
            f"the {kind} was also a link to {path}, which {len(lost):,} of the notes no longer "
            f"link to: give that note the title {shown(new)}, or an alias"
        )
    return found


def _declare_type(rewriter: Rewriter, ids: Sequence[int], old: str, new: str) -> int:
    """Write the new type into the notes that have the old one from their folder or traits."""
    by_type = rewriter.change.graph.types_of(ids)
    typed = [id for type, own in by_type.items() if snake(type) == snake(old) for id in own]

    def declare(document: Document) -> Document:
        is_written = "type" in meaning.fields(document.parsed)
        return document if is_written else set_field(document, Setting("type", new))

    rewriter.edit(typed, declare)
    return len(typed)


def _without_repeated_tags(document: Document) -> Document:
    for key, tags in meaning.fields(document.parsed).items():
        if key.lower() in ("tags", "tag") and isinstance(tags, list):
            once = [tag for at, tag in enumerate(tags) if tag not in tags[:at]]
            document = set_field(document, Setting(key, once))
    return document
