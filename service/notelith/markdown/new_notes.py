"""Writing a note from its title, type, tags, metadata and body."""

import re
import unicodedata

from notelith import _native
from notelith.core import limits
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.markdown import meaning, prose
from notelith.markdown.document import Document, Splice, mismatch
from notelith.markdown.frontmatter import Setting, set_field, setting_of
from notelith.v1.edit_pb2 import NoteFields

_NOT_IN_FILE_NAMES = re.compile('[-/\\\\<>:"?*|\x00-\x1f\x7f-\x9f\u2028\u2029]+')
# Most file systems stop at 255 bytes, extension included.
_STEM_BYTES = 240
_LEADING_KEYS = ("title", "type", "permalink")


def file_stem(title: str) -> str:
    """Make a portable file name, without extension, from a title. Raises if nothing is left."""
    stem = _NOT_IN_FILE_NAMES.sub("-", title.strip()).strip(".").strip("-")
    # A name that starts with a dot would be skipped when the folder is read.
    stem = stem.lstrip(". ").encode()[:_STEM_BYTES].decode(errors="ignore").rstrip()
    if not stem:
        raise invalid("title", f"{shown(title)} leaves nothing to name a file by: give a path")
    return stem


def folder_name(name: str) -> str:
    """Keep only the letters, digits, spaces, `.`, `-` and `_` of a folder's name."""
    kept = (c for c in name if c in " .-_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).strip()


def compose(fields: NoteFields, old: Document, *, is_new: bool) -> bytes:
    """Build a note's bytes. `old` is the note to overwrite, or an empty one at the new path."""
    limits.check("edits_per_request", len(fields.metadata), "the number of metadata keys")
    given = old.with_data(fields.body.encode())
    body = given.text(prose.after_blank_lines(given, given.body_start), len(given.units))
    settings, note = _settings(fields, given), given if is_new else old
    if is_new:
        implied = {"title": old.parsed.title, "type": old.parsed.type}
        implied["permalink"] = given.parsed.permalink
        for key in reversed(_LEADING_KEYS):
            setting = settings.pop(key, None) or Setting(key, implied[key])
            note = set_field(note, setting, on_top=True)
    for setting in settings.values():
        held = meaning.fields(note.parsed).get(setting.key, ())
        if not (setting.written and held == setting.value):
            note = set_field(note, setting)
    _check_tags(fields, note)

    start = note.body_start
    if start and body:
        # An overwritten note keeps the blank lines that it had above its body.
        gap = old.units[old.body_start : prose.after_blank_lines(old, old.body_start)]
        gap = gap if old.body_start and old.units[old.body_start :] else "\n"
        body = ("" if note.units[start - 1] in "\r\n" else "\n") + gap + body
    if body == note.text(start, len(note.units)):
        return note.data
    return note.spliced([Splice(start, len(note.units), body)])


def _settings(fields: NoteFields, given: Document) -> dict[str, Setting]:
    """Merge the body's frontmatter with the request's fields.

    The request wins, except for the body's own type and permalink.
    """
    own = {
        e.key: Setting(e.key, meaning.plain(e.value), True, given.text(*given.range(e.span)))
        for e in given.parsed.frontmatter
    }
    settings = own | {field.key: setting_of(field) for field in fields.metadata}
    if title := fields.title.strip():
        settings["title"] = Setting("title", title)
    if fields.type:
        if not _native.snake(fields.type):
            raise invalid("type", f"{shown(fields.type)} holds no letter or digit")
        settings["type"] = Setting("type", _native.snake(fields.type))
    if fields.tags:
        settings["tags"] = Setting("tags", [*_tags(fields)])
    return settings | {
        key: own[key] for key in ("type", "permalink") if key in own and own[key].value
    }


def _tags(fields: NoteFields) -> list[str]:
    return list(dict.fromkeys(tag.strip().removeprefix("#") for tag in fields.tags))


def _check_tags(fields: NoteFields, note: Document) -> None:
    for tag in _tags(fields):
        if tag not in note.parsed.tags:
            raise mismatch(f"the tag {shown(tag)} cannot be written so that it reads back the same")
