"""The parameters that several tools share, and how their values are read."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, Literal

from google.protobuf.timestamp_pb2 import Timestamp
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from notelith import _native
from notelith.core.errors import invalid
from notelith.core.names import shown
from notelith.core.times import now_ms, to_timestamp

# Fits every protobuf field that a number fills.
LARGEST = 2**31 - 1
IDENTIFIER = "A note's path, title, permalink, alias or memory:// URL."

# Other names that Basic Memory takes. No tool has a parameter of its own by one of them.
_ALIASES = {
    "folder": "directory",
    "limit": "page_size",
    "per_page": "page_size",
    "page_number": "page",
    "since": "timeframe",
}
_SPAN = re.compile(r"([0-9]{1,6}) *(min|h|d|w|mo|y|(?:minute|hour|day|week|month|year)s?)")
_UNITS = {"min": "minutes", "h": "hours", "d": "days", "w": "weeks", "mo": "months", "y": "years"}


def about(description: str, default: Any = ..., **bounds: Any) -> Any:
    """Declare a pydantic field with a description. It is required unless it has a default."""
    return Field(default, description=description, **bounds)


def decoded(value: Any) -> Any:
    """Some clients send a list or an object as its JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _listed(value: Any) -> Any:
    value = decoded(value)
    if isinstance(value, str):
        return [word for part in value.split(",") if (word := part.strip())]
    return value


Words = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]
Object = Annotated[dict[str, Any], BeforeValidator(decoded)]


class Arguments(BaseModel):
    """The base of every tool's arguments. It rejects unknown parameters."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _normalised(cls, given: Any) -> Any:
        """Drop nulls, as if they were omitted, and rename aliased parameters."""
        if not isinstance(given, dict):
            return given
        given = {name: value for name, value in given.items() if value is not None}
        for alias in given.keys() & _ALIASES.keys():
            if _ALIASES[alias] in cls.model_fields and _ALIASES[alias] not in given:
                given[_ALIASES[alias]] = given.pop(alias)
        return given


class InProject(Arguments):
    """The arguments that choose a project."""

    project: str = about("The project. Leave it out for the default one.", "")
    project_id: str = about("The same: a project's id is its name.", "")


class Formatted(Arguments):
    """The argument that chooses text or JSON output."""

    output_format: Literal["text", "json"] = "text"


class Paged(Arguments):
    """The arguments that choose a page of results, counted from 1."""

    page: int = Field(1, ge=1, le=LARGEST)
    page_size: int = Field(10, ge=1, le=1_000)

    @property
    def reach(self) -> int:
        """How many items to fetch to fill this page and to tell whether another follows."""
        return self.page * self.page_size + 1


class InWorkspace(Arguments):
    """Basic Memory's `workspace` argument, declared only to reject it with a clear error."""

    workspace: str = about("Refused: there are no workspaces.", "")

    @model_validator(mode="after")
    def _no_workspace(self) -> "InWorkspace":
        if self.workspace:
            raise invalid("workspace", "cannot be given: Notelith has projects, and no workspaces")
        return self


def moment(field: str, text: str | None) -> Timestamp | None:
    """Parse a date as in frontmatter, or a span back from now such as `7d`. None if empty."""
    if not text:
        return None
    words = text.strip()
    if span := _SPAN.fullmatch(words.lower()):
        words = f"{span[1]} {_UNITS.get(span[2], span[2])} ago"
    try:
        return to_timestamp(_native.parse_date(words, now_ms()))
    except ValueError as error:
        forms = "give a span such as 24h, 7d, 2w or 3mo, or a date such as 2026-07-12 or yesterday"
        raise invalid(field, f"{shown(text)} is not a time ({error}): {forms}") from None


def folder_path(text: str) -> str:
    """Normalise a folder's path, dropping `.` and extra slashes. The root is empty."""
    return "/".join(name for name in text.split("/") if name not in ("", "."))
