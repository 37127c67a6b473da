"""`schema init`, `fork` and `edit`."""

import codecs
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from notelith import _native
from notelith.cli import options, terminal
from notelith.cli.arguments import Args, UsageError, file_path, text
from notelith.cli.commands.schema import candidates
from notelith.cli.commands.schema.inspection import ref_to
from notelith.cli.commands.schema.packs import choice_of, problem_line
from notelith.cli.parser import Parser
from notelith.cli.session import Session
from notelith.core.errors import NotelithError, Reason
from notelith.schema.bundled import base_pack
from notelith.schema.manifest import PACK_NAME
from notelith.v1 import pack_service_pb2 as api
from notelith.v1.schema_service_pb2 import GetPackRequest, GetPackResponse

_EXAMPLE = """\

# A type has a primitive: entity, media, temporal, annotation or concept.
# page_types:
#   - {name: recipe, primitive: media, path_prefixes: [recipes/]}
# link_types:
#   - {name: inspired_by, inverse: inspired}
"""
# By option: its metavar, the section, the entry's key that its value sets, and what it does.
_EDITS = {
    "add-type": (
        "TYPE=PRIMITIVE",
        "page_types",
        "primitive",
        "add a type, or change its primitive",
    ),
    "remove-type": ("TYPE", "page_types", "", "remove a type"),
    "add-alias": ("TYPE=ALIAS", "page_types", "aliases", "let a type alias another"),
    "remove-alias": ("TYPE=ALIAS", "page_types", "aliases", "remove an alias"),
    "add-prefix": ("TYPE=PREFIX", "page_types", "path_prefixes", "give a type a folder"),
    "remove-prefix": ("TYPE=PREFIX", "page_types", "path_prefixes", "take a folder from a type"),
    "add-verb": ("VERB[=INVERSE]", "link_types", "inverse", "add a verb"),
    "remove-verb": ("VERB", "link_types", "", "remove a verb"),
}


def add_commands(parser: Parser) -> None:
    """Add `init`, `fork`, `edit` and `review-candidates` to the `schema` command."""
    init = parser.command("init", "write the file of a new, empty pack", _init)
    init.add_argument(
        "--extends", metavar="PACK", default="base", help="its parent (default: base)"
    )
    fork = parser.command("fork", "copy a pack into a file, under a new name", _fork)
    fork.add_argument("pack", metavar="PACK", type=str, help="a name or a file")
    for command in (init, fork):
        command.add_argument("name", metavar="NAME", help="the new pack's name")
        command.add_argument("--out", metavar="FILE", type=file_path, help="(default: NAME.yaml)")

    edit = parser.command("edit", "change a pack, and keep its comments", _edit)
    edit.epilog = "Each option may be repeated. With none, it opens the manifest in $EDITOR."
    edit.add_argument(
        "pack", metavar="NAME|FILE", nargs="?", type=str, help="default: the active pack"
    )
    for option, (metavar, _, _, help) in _EDITS.items():
        edit.add_argument(
            f"--{option}",
            dest="edits",
            metavar=metavar,
            action="append",
            type=partial(_read_edit, option),
            help=help,
        )
    edit.add_argument(
        "--dry-run", action="store_true", help="print the new manifest, and change nothing"
    )
    candidates.add_commands(parser)


def _read_edit(option: str, value: str) -> api.PackEdit:
    metavar, section, key, _ = _EDITS[option]
    needs_value = "=" in metavar and ("[" not in metavar or "=" in value)
    name, given = options.assignment(value) if needs_value else (text(value), "")
    entry = {"name": name} | (
        {key: [given] if key.endswith("es") else given} if needs_value else {}
    )
    return api.PackEdit(
        section=section,
        entry=json.dumps(entry, ensure_ascii=False),
        remove=option.startswith("remove"),
    )


def _create(session: Session, args: Args, content: str, suffix: str = ".yaml") -> int:
    if not re.fullmatch(PACK_NAME, args.name):
        raise UsageError("a pack's name has lower-case letters, digits, `.`, `_` and `-`")
    file = args.out or Path(args.name + suffix)
    with file.open("xb") as out:
        out.write(content.encode())
    session.out.result(
        {"file": str(file)},
        [f"wrote {file}; `notelith schema use {shlex.quote(str(file))}` chooses it"],
    )
    return 0


def _init(session: Session, args: Args) -> int:
    from notelith.services.pack.manifest_text import new_manifest

    return _create(session, args, new_manifest(args.name, args.extends) + _EXAMPLE)


def _get(session: Session, pack: str | None) -> GetPackResponse:
    return session.call(
        "GetPack", GetPackRequest(source=session.source, **choice_of(pack)), GetPackResponse
    )


def _fork(session: Session, args: Args) -> int:
    from notelith.services.pack.manifest_text import edited

    pack = _get(session, args.pack)
    # Parents that lie beside the pack would not lie beside the copy.
    content = pack.files.files[0].content if len(pack.files.files) == 1 else pack.manifest
    content = edited(content, [], base_pack(), {"name": args.name, "version": "0.1.0"})
    return _create(session, args, content, ".json" if content.startswith("{") else ".yaml")


def edit_lines(reply: api.EditPackResponse, name: str = "") -> Iterator[str]:
    """Describe the result of a pack edit, calling the pack `name`, or else by its identity."""
    pack = f"the pack {name}" if name else reply.pack.identity
    yield f"the store has {pack} (revision {reply.revision})"
    for source in reply.sources:
        changes = ", ".join(
            f"{t.type} {t.count_before:,} -> {t.count_after:,}" for t in source.types
        )
        yield from [f"  {source.source}: {changes or 'no note changed its type'}"] * source.changed


def _edit(session: Session, args: Args) -> int:
    request = api.EditPackRequest(source=session.source, pack=ref_to(args.pack), edits=args.edits)
    request.validate_only = args.dry_run
    reply = (
        session.call("EditPack", request, api.EditPackResponse)
        if args.edits
        else _by_hand(session, args, request)
    )
    if reply is None:
        session.out.tell("Nothing was changed.")
        return 0
    session.out.remarks(map(problem_line, reply.problems))
    if args.dry_run and not session.out.json:
        session.out.text(reply.content)
    elif request.pack.HasField("files") and not args.dry_run:
        file = request.pack.files.files[0].name
        _replace(Path(file), reply.content)
        session.out.result(
            reply, [f"wrote {file}; `notelith schema use {shlex.quote(file)}` takes it up"]
        )
    else:
        session.out.result(reply, edit_lines(reply))
    return 0


def _replace(file: Path, content: str) -> None:
    """Replace a file atomically, following symbolic links and keeping its BOM and mode."""
    file = file.resolve()
    old, new = file.read_bytes(), file.with_name(f".{file.name}.partial")
    marks = {
        codecs.BOM_UTF8: "utf-8",
        codecs.BOM_UTF16_LE: "utf-16-le",
        codecs.BOM_UTF16_BE: "utf-16-be",
    }
    mark = next((mark for mark in marks if old.startswith(mark)), b"")
    new.write_bytes(mark + content.encode(marks.get(mark, "utf-8")))
    shutil.copymode(file, new)
    new.replace(file)


def _by_hand(
    session: Session, args: Args, request: api.EditPackRequest
) -> api.EditPackResponse | None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not (editor or terminal.can_ask(session)):
        raise UsageError("give an option such as --add-type, or set EDITOR")
    pack = _get(session, args.pack)
    if not pack.files.files or (pack.pack.bundled and not request.pack.HasField("files")):
        problem = "is not one of the store's own: edit its file, or `notelith schema fork` it"
        raise NotelithError(Reason.INVALID_ARGUMENT, f"{pack.pack.name} {problem}")
    request.identity, old = pack.pack.identity, pack.files.files[0]
    file = Path(tempfile.mkdtemp(prefix="notelith-"), Path(old.name).name)
    file.write_bytes(old.content.encode())
    while True:
        status = subprocess.run([*shlex.split(editor or "vi"), file], check=False).returncode
        request.content = _native.readable(file.read_bytes())
        try:
            changed = not status and request.content != old.content
            reply = session.call("EditPack", request, api.EditPackResponse) if changed else None
        except NotelithError as error:
            if not (
                terminal.can_ask(session)
                and terminal.agrees(session, f"{error.message}. Edit again?", default=True)
            ):
                raise NotelithError(
                    error.reason, f"{error.message}; your text is in {file}"
                ) from None
        else:
            shutil.rmtree(file.parent)
            return reply
