"""The driver of `clients/conformance/README.md`. With `--asyncio` it uses that form."""

import asyncio
import inspect
import json
import sys
from collections.abc import AsyncIterable, Iterable
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

import notelith_client
from notelith_client import NotelithError, Progress, aio
from notelith_client.v1.history_service_pb2 import WatchRequest
from notelith_client.v1.note_pb2 import TypeMatch
from notelith_client.v1.note_service_pb2 import File

Json = dict[str, Any]


def say(answer: Json) -> None:
    print(json.dumps(answer, default=_plain), flush=True)


def _plain(message: Message) -> Json:
    return MessageToDict(message, preserving_proto_field_name=True)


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

    async def do_connect(self, address: str, timeout_ms: int = 0, **options: Any) -> Json:
        await self.close()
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

    async def do_pages(self, method: str, request: Json) -> list[Message]:
        call, kind = self._find(method)
        return list(await settled(call.pages(ParseDict(request, kind()))))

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
        match = TypeMatch.Name(wanted.type_match or TypeMatch.TYPE_MATCH_CLOSURE)
        watch = self._client.watch(
            wanted.after_revision if wanted.HasField("after_revision") else None,
            sources=wanted.sources,
            types=wanted.types,
            match=match.removeprefix("TYPE_MATCH_").lower(),
        )
        self._watch = await settled(watch)
        return {}

    async def do_changes(self, count: int) -> list[Message]:
        if self._form is aio:
            return [await anext(self._watch) for _ in range(count)]
        return [next(self._watch) for _ in range(count)]


async def main() -> None:
    driver = Driver(aio if "--asyncio" in sys.argv else notelith_client)
    while line := sys.stdin.buffer.readline():
        command = json.loads(line)
        try:
            say({"ok": await getattr(driver, f"do_{command.pop('op')}")(**command)})
        except NotelithError as error:
            described = {name: getattr(error, name) for name in ("reason", "metadata", "findings")}
            say({"error": described | {"type": type(error).__name__, "code": error.code.name}})
    await driver.close()


if __name__ == "__main__":
    asyncio.run(main())
