"""A folder's settings files, which the server turns into a dialect and rules for what to skip."""

import re
from collections.abc import Iterable
from pathlib import Path

import grpc

from notelith_client._batches import unreadable
from notelith_client.errors import NotelithError
from notelith_client.v1.note_service_pb2 import (
    InspectFolderRequest,
    InspectFolderResponse,
    SkipRule,
)

_VAULT_FOLDER = ".obsidian"
_FILES = (
    ".obsidian/app.json",
    ".obsidian/templates.json",
    ".obsidian/plugins/templater-obsidian/data.json",
    "logseq/config.edn",
)
# One byte over the server's limit, so that it can tell a file that is too large.
_READ_BYTES = (256 << 10) + 1


def read_settings(root: Path, source: str) -> InspectFolderRequest:
    request = InspectFolderRequest(source=source)
    if (root / _VAULT_FOLDER).is_dir():
        request.settings.add(path=_VAULT_FOLDER)
    for path in _FILES:
        try:
            # Opening a pipe of that name would wait for ever.
            if (root / path).is_file():
                with (root / path).open("rb") as stream:
                    request.settings.add(path=path, data=stream.read(_READ_BYTES))
        except OSError as error:
            request.unreadable.append(unreadable(path, error.strerror))
    return request


def of_older_server(error: NotelithError) -> InspectFolderResponse:
    """The answer for a server that lacks InspectFolder, and so `.mdx`. Other errors are raised."""
    if error.code is not grpc.StatusCode.UNIMPLEMENTED:
        raise error
    return InspectFolderResponse(skip_rules=[SkipRule(pattern=r"\.mdx$", ignore_case=True)])


def compile_rules(rules: Iterable[SkipRule]) -> tuple[list[re.Pattern[str]], list[str]]:
    """The rules' patterns, and a warning for each that Python cannot read."""
    patterns, warnings = [], []
    for rule in rules:
        try:
            patterns.append(re.compile(rule.pattern, re.IGNORECASE if rule.ignore_case else 0))
        except re.error as error:
            warnings.append(f"/{rule.pattern}/ skips nothing ({error})")
    return patterns, warnings
