"""Declaring a tool, and running one."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from types import ModuleType
from typing import Any, TypeVar

from pydantic import ValidationError

from notelith.core.errors import NotelithError, Reason, invalid
from notelith.core.names import shown
from notelith.engine.caller import Caller
from notelith.mcp.arguments import LARGEST, Arguments, InProject
from notelith.mcp.project import Project
from notelith.mcp.replies import Reply

A = TypeVar("A", bound=Arguments)

_MOST_PROBLEMS = 5


class Effect(Enum):
    """What a tool does to the store, which sets its read-only and destructive hints."""

    READS = "reads"
    # It only adds to what is stored.
    ADDS = "adds"
    CHANGES = "changes"


@dataclass(frozen=True, slots=True)
class Tool:
    """An MCP tool: its description, its argument model and its handler."""

    name: str
    description: str
    effect: Effect
    arguments: type[Arguments]
    handler: Callable[[Project, Any], Reply]
    # For a tool that has no `output_format`.
    answers_json: bool

    def wants_json(self, given: dict[str, Any]) -> bool:
        """Return whether a call with these raw arguments is to be answered in JSON."""
        if field := self.arguments.model_fields.get("output_format"):
            return bool((given.get("output_format") or field.default) == "json")
        return self.answers_json

    def run(self, caller: Caller, default_project: str, given: dict[str, Any]) -> str:
        """Validate the arguments, call the handler, and return the rendered reply."""
        args = self._read(given)
        project = Project(caller, _named_project(args) or default_project, default_project)
        reply = self.handler(project, args)
        if self.effect is not Effect.READS and (folder := project.idle_folder()):
            notice = (
                f"This is in the store only, since nothing keeps {folder} in sync. "
                "`notelith mcp` does when it is started with that folder."
            )
            reply = Reply(reply.document | {"notice": notice}, [*reply.lines, notice])
        return reply.render(self.wants_json(given))

    def _read(self, given: dict[str, Any]) -> Arguments:
        try:
            return self.arguments.model_validate(given)
        except ValidationError as error:
            problems = []
            for each in error.errors()[:_MOST_PROBLEMS]:
                field = ".".join(map(str, each["loc"]))
                if each["type"] == "extra_forbidden":
                    known = ", ".join(self.arguments.model_fields)
                    problems.append(f"{self.name} has no {shown(field)}: it takes {known}")
                else:
                    problems.append(f"{field[:200]}: {each['msg']}")
            raise NotelithError(Reason.INVALID_ARGUMENT, "; ".join(problems)) from None

    def input_schema(self) -> dict[str, Any]:
        """Return the arguments' JSON Schema, trimmed because it takes up a client's prompt."""
        schema = self.arguments.model_json_schema()
        required = schema.get("required", [])
        names = sorted(schema["properties"], key=lambda name: name not in required)
        properties = {name: _terse(schema["properties"][name]) for name in names}
        # Not every client follows a reference.
        for own in (each for each in properties.values() if "$ref" in each.get("items", ())):
            inner = schema["$defs"][own["items"]["$ref"].rpartition("/")[2]]["properties"]
            own["items"] = {
                "type": "object",
                "properties": {k: _terse(v) for k, v in inner.items()},
            }
        return {
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": False,
        }


def _terse(schema: dict[str, Any]) -> dict[str, Any]:
    if len(forms := schema.get("anyOf", ())) == 2 and forms[1] == {"type": "null"}:
        schema = schema | forms[0] | {"anyOf": None}
    unsaid: tuple[object, ...] = ("", None, [], {}, LARGEST)
    return {key: value for key, value in schema.items() if key != "title" and value not in unsaid}


def _named_project(args: Arguments) -> str:
    if not isinstance(args, InProject):
        return ""
    if args.project and args.project_id and args.project != args.project_id:
        raise invalid("project_id", "and project name different projects: give one")
    return args.project or args.project_id


def tool(
    effect: Effect, arguments: type[A], *, json: bool = False
) -> Callable[[Callable[[Project, A], Reply]], Tool]:
    """Make a decorator that declares a tool. Clients see the function's name and docstring."""

    def declare(handler: Callable[[Project, A], Reply]) -> Tool:
        description = " ".join((handler.__doc__ or "").split())
        return Tool(handler.__name__, description, effect, arguments, handler, json)

    return declare


def tools_of(*modules: ModuleType) -> dict[str, Tool]:
    """Collect the tools in these modules, by name."""
    members = (member for module in modules for member in vars(module).values())
    return {member.name: member for member in members if isinstance(member, Tool)}
