"""A client's `context`, which is both a service's stub and a method."""

from notelith_client import _memory, _services
from notelith_client._base import taking
from notelith_client.v1.context_service_pb2 import BuildContextRequest, BuildContextResponse


class ContextService(_services.ContextService):
    """Call it for the notes around a ref or a question. Its attributes are the service's RPCs."""

    @taking(_memory.context)
    def __call__(self, request: BuildContextRequest) -> BuildContextResponse:
        return self.BuildContext(request)


class AsyncContextService(_services.AsyncContextService):
    """Call it for the notes around a ref or a question. Its attributes are the service's RPCs."""

    @taking(_memory.context)
    async def __call__(self, request: BuildContextRequest) -> BuildContextResponse:
        return await self.BuildContext(request)
