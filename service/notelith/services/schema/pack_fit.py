"""Linting a pack against the notes, as it would read them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from notelith._native import snake
from notelith.engine.view import View
from notelith.schema.bundled import base_pack
from notelith.schema.pack import DEFAULT_TYPE, Pack
from notelith.services.schema import note_traits, packs
from notelith.services.schema.validation import catalog_of, check_by_type
from notelith.store.tables import Source
from notelith.v1 import schema_service_pb2 as api
from notelith.v1.finding_pb2 import FINDING_CODE_UNKNOWN_TYPE, SEVERITY_WARNING
from notelith.v1.note_pb2 import TYPE_MATCH_CLOSURE

_MOST_OF_A_RULE = 20


def lint_pack(view: View, request: api.LintPackRequest) -> api.LintPackResponse:
    """Lint a pack's manifest and, with `against_notes`, its fit to a source's notes."""
    reply = packs.lint_manifest(view, request)
    if request.against_notes:
        pack, seen = packs.pack_asked_for(view, request, request.source), Counter[str]()
        for rule, message in _misfits(view, view.source(request.source), pack):
            seen[rule] += 1
            if seen[rule] <= _MOST_OF_A_RULE:
                reply.note_problems.add(rule=rule, severity=SEVERITY_WARNING, message=message)
        for rule, count in seen.items():
            if count > _MOST_OF_A_RULE:
                message = f"and {count - _MOST_OF_A_RULE:,} more"
                reply.note_problems.add(rule=rule, severity=SEVERITY_WARNING, message=message)
    return reply


def _misfits(view: View, source: Source, pack: Pack) -> Iterator[tuple[str, str]]:
    if not (notes := note_traits.survey(view, source, pack)):
        return
    catalog = catalog_of(view, source, pack)
    typed = [(type, note.path) for note in notes for type in note.types(catalog)]
    counts, examples = Counter(type for type, _ in typed), dict(reversed(typed))
    for type, count in counts.most_common():
        if not catalog.knows(type) and type not in source.dismissed_types:
            yield (
                "type_not_declared",
                f"`{type}` is the type of {count:,}, such as {examples[type]}",
            )

    paths = "".join(f"\n/{note.path.lower()}" for note in notes)
    # Few people have notes of every type in the default pack.
    for name, own in pack.types.items():
        usual = base_pack().types.get(name)
        spelt = (snake(each) for each in own.aliases if snake(each) not in pack.types)
        if (
            not (counts[name] or any(counts[each] for each in spelt))
            and not usual
            and name not in catalog.by_entity
        ):
            yield "type_unused", f"no note is a `{own.name}`"
        for prefix in own.path_prefixes if counts[name] else ():
            if f"/{prefix.lower()}" not in paths and not (usual and prefix in usual.path_prefixes):
                yield "prefix_unused", f"no note lies under `{prefix}`, a prefix of `{own.name}`"

    prefixes = [(f"/{prefix.lower()}", snake(name)) for prefix, name in pack.prefixes]
    prefixes, strays = (
        [each for each in prefixes if each[0] in paths],
        dict[tuple[str, str], list[str]](),
    )
    for note in notes if prefixes else ():
        path = f"/{note.path.lower()}"
        implied = next((name for prefix, name in prefixes if prefix in path), note.type)
        if (
            note.declared
            and implied not in (note.type, DEFAULT_TYPE)
            and implied not in pack.closure(note.type, TYPE_MATCH_CLOSURE)
        ):
            strays.setdefault((note.type, implied), []).append(note.path)
    for (type, implied), own_paths in strays.items():
        where = f"{len(own_paths):,} in the folders of `{implied}`, such as {own_paths[0]}"
        yield "type_against_path", f"`{type}` is declared by {where}"

    found, by_type = dict[tuple[str, str], list[str]](), dict[str, list[int]]()
    for note in notes:
        by_type.setdefault(note.type, []).append(note.id)
    types = {note.path: note.type for note in notes}
    for finding in check_by_type(
        view, replace(source, applied_pack=pack.identity), catalog, by_type
    ):
        if finding.code != FINDING_CODE_UNKNOWN_TYPE:
            key = types.get(finding.path, ""), finding.field
            found.setdefault(key, []).append(f"{finding.path}: {finding.message}")
    for (type, field), findings in found.items():
        yield (
            "field_findings",
            f"`{field}` of `{type}` has {len(findings):,}, such as {findings[0]}",
        )
