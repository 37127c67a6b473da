"""Whether a pack's version says what changed, by the rules of semantic versioning."""

from collections.abc import Iterator, Sequence

from notelith._native import snake
from notelith.schema.pack import Pack
from notelith.schema.picoschema import Field, FieldKind

_NAMED_CHANGES = 3


def _numbers(pack: Pack) -> tuple[int, ...]:
    return tuple(map(int, pack.version.split(".")))


def least_version(old: Pack, new: Pack) -> tuple[int, ...]:
    """The lowest version that `new` may have after `old`.

    A breaking change raises the major number, or before 1.0.0 the minor one.
    """
    major, minor, patch = _numbers(old)
    if any(breaking_changes(old, new)):
        return (major + 1, 0, 0) if major else (0, minor + 1, 0)
    return major, minor, patch + (_content(old) != _content(new))


def version_problem(old: Pack, new: Pack) -> str:
    """What is wrong with the version of `new`, which follows `old`. Empty if nothing is."""
    if _numbers(new) < _numbers(old):
        return f"{new.name} {new.version} is older than {old.version}, which is in the store"
    if _numbers(new) >= (least := least_version(old, new)):
        return ""
    changes = list(breaking_changes(old, new))
    more = f", and {len(changes) - _NAMED_CHANGES:,} more" * (len(changes) > _NAMED_CHANGES)
    cause = "; ".join(changes[:_NAMED_CHANGES]) + more if changes else "its content differs"
    wanted = ".".join(map(str, least))
    return f"after {old.name} {old.version} the version should be at least {wanted}: {cause}"


def _content(pack: Pack) -> dict[str, object]:
    return {key: value for key, value in pack.manifest.items() if key != "version"}


def breaking_changes(old: Pack, new: Pack) -> Iterator[str]:
    """Describe each change after which a valid note is invalid, or a query finds nothing."""
    for name, before in old.types.items():
        if after := new.types.get(name):
            yield from _field_changes(before.name, before.fields, after.fields)
            yield from _field_changes(before.name, before.frontmatter, after.frontmatter)
        elif not new.declares(name):
            yield f"the type `{before.name}` is gone"
    verbs = {snake(verb["name"]) for verb in new.section("link_types")}
    for verb in old.section("link_types"):
        if snake(verb["name"]) not in verbs:
            yield f"the verb `{verb['name']}` is gone"
    for name, words in new.vocabularies.items():
        known = old.vocabularies.get(name)
        if words.closed and known and (not known.closed or set(known.values) - set(words.values)):
            yield f"the vocabulary `{words.name}` allows less"


def _field_changes(type: str, old: Sequence[Field], new: Sequence[Field]) -> Iterator[str]:
    known = {snake(field.name): field for field in old}
    for field in new:
        before = known.get(snake(field.name))
        if field.required and not (before and before.required):
            yield f"`{type}` now requires `{field.name}`"
        elif before and not _takes_as_much(before, field):
            yield f"`{field.name}` of `{type}` takes other values"


def _takes_as_much(old: Field, new: Field) -> bool:
    if old.many and not new.many:
        return False
    is_alike = (old.kind, snake(old.type_name)) == (new.kind, snake(new.type_name))
    is_wider = (old.kind, new.kind) == (FieldKind.INTEGER, FieldKind.NUMBER)
    is_open = new.kind is FieldKind.ANY or (
        new.kind is FieldKind.STRING and old.kind not in (FieldKind.REFERENCE, FieldKind.OBJECT)
    )
    return is_open or is_wider or (is_alike and set(old.values) <= set(new.values))
