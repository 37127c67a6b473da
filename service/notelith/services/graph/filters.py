"""A request's `NoteFilter`, checked and made ready for the kernel."""

from collections.abc import Sequence
from typing import NamedTuple

from notelith._native import NoteIds
from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.engine.view import View
from notelith.lookup import refs
from notelith.lookup.source_packs import Closure, active_pack
from notelith.schema.close_matches import closest
from notelith.store.tables import Source
from notelith.v1.graph_service_pb2 import FieldFilter, FieldOperator, NoteFilter

# A suggestion for a mistyped type comes from the pack, and from this many notes.
_SAMPLED_NOTES = 1000


class Selection(NamedTuple):
    """Which notes to find. The kernel reads it by these names."""

    # Each source with the types to find there. No types means any.
    sources: Sequence[tuple[str, Sequence[str]]]
    # A serialised `NoteFilter`.
    filter: bytes
    # The notes that pass the filter's fields, if it has any.
    passing: NoteIds | None = None


class Filter:
    """A filter for some sources. A pattern that names a source takes their place."""

    def __init__(self, view: View, sources: list[Source], wanted: NoteFilter, pack: str) -> None:
        terms = len(wanted.tags) + len(wanted.categories) + len(wanted.fields)
        limits.check("filter_terms", terms, "the number of tags, categories and fields")
        if wanted.pattern:
            given, wanted = wanted, NoteFilter()
            wanted.CopyFrom(given)
            named, wanted.pattern = refs.split_url(view, "", given.pattern)
            sources = [view.source(named)] if named else sources
        self._view, self._wanted, self.sources = view, wanted, sources
        self.names = [source.name for source in sources]
        self.closure = Closure(view, self.names, wanted.types, wanted.type_match, pack)
        self.selection = Selection(self.closure.by_source, wanted.SerializeToString())
        # What is probably a mistake in the fields.
        self.notices: list[str] = []
        if wanted.fields:
            self._read_fields()

    def _read_fields(self) -> None:
        from notelith.services.graph.packed_graphs import graph_of

        for field in self._wanted.fields:
            _check(field)
        ready = graph_of(self._view, self.sources)
        passing, self.notices = ready.graph.passing(
            self._view.graph, ready.sources, self.selection.filter
        )
        self.selection = self.selection._replace(passing=passing)

    def ids(self) -> list[int]:
        """Every note that passes."""
        sources, filter, passing = self.selection
        return self._view.graph.ids(sources, filter, passing=passing)

    def why_empty(self) -> list[str]:
        """A notice for each type, tag, category or folder that no note has."""
        wanted, anywhere = self._wanted, [(name, ()) for name in self.names]
        alone = [
            *((f"has the tag {shown(own)}", NoteFilter(tags=[own])) for own in wanted.tags),
            *(
                (f"has an observation of the category {shown(own)}", NoteFilter(categories=[own]))
                for own in wanted.categories
            ),
        ]
        if wanted.folder:
            alone.append((f"is under {shown(wanted.folder)}", NoteFilter(folder=wanted.folder)))
        ids = self._view.graph.ids
        notices = [
            f"no note {what}"
            for what, part in alone
            if not ids(anywhere, part.SerializeToString(), limit=1)
        ]
        if wanted.types and not ids(self.closure.by_source, b"", limit=1):
            known = [*self._view.graph.types_of(ids(anywhere, b"", limit=_SAMPLED_NOTES))]
            known += [own for name in self.names for own in active_pack(self._view, name).types]
            for name in wanted.types:
                meant = "" if name in known else closest(name, known)
                hint = f"; did you mean `{meant}`?" if meant else ""
                notices.append(f"no note has the type {shown(name)}{hint}")
        return notices


def _check(field: FieldFilter) -> None:
    """Raise unless a filter has the values that its operator takes."""
    if field.operator not in FieldOperator.values():
        raise invalid("filter.fields", f"has {field.operator}, which is no FieldOperator")
    limits.check("page_size", len(field.values), "the number of a filter's values")
    has_value, count = field.HasField("value"), len(field.values)
    match field.operator:
        case FieldOperator.FIELD_OPERATOR_UNSPECIFIED:
            fits, takes = not count, "`value` or nothing"
        case FieldOperator.FIELD_OPERATOR_IN:
            fits, takes = count > 0 and not has_value, "one or more `values`"
        case FieldOperator.FIELD_OPERATOR_BETWEEN:
            fits, takes = count == 2 and not has_value, "two `values`"
        case FieldOperator.FIELD_OPERATOR_ABSENT:
            fits, takes = not (count or has_value), "no value"
        case _:
            fits, takes = has_value and not count, "one `value`"
    if not fits:
        name = FieldOperator.Name(field.operator)
        raise invalid("filter.fields", f"tests {shown(field.key)} by {name}, which takes {takes}")
