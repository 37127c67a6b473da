"""The driver of `clients/conformance/README.md`.

With `--asyncio` it uses that form. With `--embedded` an address is the folder of a store to open.
"""

import asyncio
import inspect
import json
import sys
from collections.abc import AsyncIterable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

import notelith_client
from notelith_client import NotelithError, Progress, aio, to_native
from notelith_client.v1.history_service_pb2 import WatchRequest
from notelith_client.v1.note_pb2 import TypeMatch
from notelith_client.v1.note_service_pb2 import File
from notelith_client.v1.query_service_pb2 import RunQueryRequest

Json = dict[str, Any]


def say(answer: Json) -> None:
    print(json.dumps(answer, default=_plain), flush=True)


def _plain(message: Message) -> Json:
    return MessageToDict(message, preserving_proto_field_name=True)


def shown(value: object) -> object:
    """A native value in the protocol's form."""
    match value:
        case None:
            return "null"
        case bool():
            return f"boolean {str(value).lower()}"
        case int():
            return f"integer {value}"
        case float():
            return f"real {value}"
        case str():
            return f"text {value}"
        case list() | tuple():
            return [shown(item) for item in value]
        case dict():
            return {key: shown(item) for key, item in value.items()}
        case notelith_client.GraphNote():
            return {"note": [value.id, value.source, value.path, value.title, value.type]}
        case notelith_client.GraphRelationship():
            ends = [value.from_id, value.type, value.to_id]
            return {"relationship": ends, "properties": shown(value.properties)}
        case notelith_client.GraphPath():
            return {"notes": shown(value.notes), "relationships": shown(value.relationships)}
        case notelith_client.CalendarDuration():
            return f"duration {value.months} {value.days} {value.nanoseconds}"
        case datetime():
            return f"datetime {value} {value.tzinfo}"
    return f"{type(value).__name__} {value}"


def _match(number: TypeMatch.ValueType) -> str:
    name = TypeMatch.Name(number or TypeMatch.TYPE_MATCH_CLOSURE)
    return name.removeprefix("TYPE_MATCH_").lower()


async def settled(result: Any) -> Any:
    """What either form of the client gives, as a message or a list of them."""
    if inspect.isawaitable(result):
        return await result
    if isinstance(result, AsyncIterable):
        return [item async for item in result]
    return result


class Driver:
    def __init__(self, form: Any) -> None:
        self._form = form
        self._client: Any = None
        self._watch: Any = None

    async def close(self) -> None:
        if self._client:
            await settled(self._client.close())

    async def answer(self, command: Json) -> Json:
        try:
            return {"ok": await getattr(self, f"do_{command.pop('op')}")(**command)}
        except NotelithError as error:
            described = {name: getattr(error, name) for name in ("reason", "metadata", "findings")}
            return {"error": described | {"type": type(error).__name__, "code": error.code.name}}

    async def do_connect(self, address: str, timeout_ms: int = 0, **options: Any) -> Json:
        await self.close()
        options["gather_reads"] = not options.pop("plain_reads", False)
        if timeout_ms:
            options["timeout"] = timeout_ms / 1000
        self._client = self._form.connect(address, **options)
        return {}

    def _find(self, method: str) -> tuple[Any, Any]:
        """The client's callable for an RPC, and the class of its request."""
        service, name = method.split("/")
        (stub,) = (
            stub
            for stub in vars(self._client).values()
            if type(stub).__name__.removeprefix("Async") == service
        )
        rpc = descriptor_pool.Default().FindMethodByName(f"notelith.v1.{service}.{name}")
        return getattr(stub, name), GetMessageClass(rpc.input_type)

    async def do_call(self, method: str, request: Json | None = None, requests: Any = None) -> Any:
        call, kind = self._find(method)
        if requests is None:
            result = await settled(call(ParseDict(request or {}, kind())))
        else:
            result = await settled(call([ParseDict(each, kind()) for each in requests]))
        return result if isinstance(result, Message) else list(result)

    async def do_together(self, commands: list[Json]) -> list[Json]:
        if self._form is aio:
            return await asyncio.gather(*map(self.answer, commands))
        with ThreadPoolExecutor(len(commands)) as threads:
            return list(threads.map(lambda command: asyncio.run(self.answer(command)), commands))

    async def do_pages(self, method: str, request: Json) -> list[Message]:
        call, kind = self._find(method)
        return list(await settled(call.pages(ParseDict(request, kind()))))

    async def do_execute(self, request: Json) -> Json:
        wanted = ParseDict(request, RunQueryRequest())
        as_of = wanted.as_of
        running = self._client.execute(
            wanted.statement,
            {name: to_native(value) for name, value in wanted.parameters.items()},
            sources=wanted.sources,
            all_sources=wanted.all_sources,
            match=_match(wanted.type_match),
            revision=as_of.revision if as_of.HasField("revision") else None,
            at=as_of.time.ToDatetime(UTC) if as_of.HasField("time") else None,
            valid_at=wanted.valid_at.ToDatetime(UTC) if wanted.HasField("valid_at") else None,
            max_rows=wanted.max_rows,
            max_memory_bytes=wanted.max_memory_bytes,
            max_seconds=wanted.max_seconds,
        )
        result = await settled(running)
        plain = {key: getattr(result, key) for key in ("columns", "notices", "plan", "truncated")}
        return plain | {
            "rows": [shown(list(row)) for row in result],
            "last": {name: shown(row[name]) for row in result.rows[-1:] for name in result.columns},
            "revision": str(result.revision),
        }

    async def do_import(
        self, folder: str = "", files: Iterable[Json] = (), pause: bool = False, **options: Any
    ) -> Json:
        def wait(progress: Progress) -> None:
            say({"progress": progress.files})
            sys.stdin.buffer.readline()

        options["progress"] = wait if pause else None
        if folder:
            total = await settled(self._client.import_folder(folder, **options))
        else:
            messages = (ParseDict(file, File()) for file in files)
            total = await settled(self._client.import_files(messages, **options))
        names = (
            "created",
            "updated",
            "unchanged",
            "source_folder",
            "new_dialect",
            "suggested_dialect",
        )
        plain = {name: getattr(total, name) for name in names}
        return plain | {"revision": str(total.revision), "failed": list(total.failed)}

    async def do_watch(self, request: Json) -> Json:
        wanted = ParseDict(request, WatchRequest())
        watch = self._client.watch(
            wanted.after_revision if wanted.HasField("after_revision") else None,
            sources=wanted.sources,
            types=wanted.types,
            match=_match(wanted.type_match),
        )
        self._watch = await settled(watch)
        return {}

    async def do_changes(self, count: int) -> list[Message]:
        if self._form is aio:
            return [await anext(self._watch) for _ in range(count)]
        return [next(self._watch) for _ in range(count)]


def open_store(folder: str, gather_reads: bool, ca_file: str = "", **options: Any) -> Any:
    """`notelith.open`, less the options that only a connection has."""
    import notelith

    return notelith.open(folder, **options)


async def main() -> None:
    forms = {"--asyncio": aio, "--embedded": SimpleNamespace(connect=open_store)}
    driver = Driver(forms[sys.argv[1]] if sys.argv[1:] else notelith_client)
    while line := sys.stdin.buffer.readline():
        say(await driver.answer(json.loads(line)))
    await driver.close()


if __name__ == "__main__":
    asyncio.run(main())
