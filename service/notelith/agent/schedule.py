"""Running evolve unattended."""

import logging
import threading

from notelith.agent.grounds import HIGH
from notelith.engine.caller import Caller
from notelith.model.errors import NotelithError, Reason
from notelith.v1 import agent_service_pb2 as api
from notelith.v1.store_service_pb2 import ListSourcesRequest, ListSourcesResponse

log = logging.getLogger(__name__)


def run(caller: Caller, seconds: float, stop: threading.Event) -> None:
    """Every so often, apply the confident proposals of each source that has memory."""
    while not stop.wait(seconds):
        try:
            for source in _sources(caller):
                _evolve(caller, source, stop)
        except NotelithError as error:
            if not stop.is_set():
                log.warning("evolve will be tried again: %s", error.reason.name)


def _sources(caller: Caller) -> list[str]:
    request, names = ListSourcesRequest(), list[str]()
    while True:
        reply = caller.call("ListSources", request, ListSourcesResponse)
        names += (source.name for source in reply.sources)
        if not reply.next_page_token:
            return names
        request.page_token = reply.next_page_token


def _evolve(caller: Caller, source: str, stop: threading.Event) -> None:
    request = api.EvolveRequest(source=source, min_confidence=HIGH)
    while not stop.is_set():
        try:
            reply = caller.call("Evolve", request, api.EvolveResponse)
        except NotelithError as error:
            if error.reason is Reason.NO_MEMORY_PACK:
                return
            raise
        try:
            if reply.proposals:
                applying = api.ApplyProposalsRequest(source=source, proposals=reply.proposals)
                caller.call("ApplyProposals", applying, api.ApplyProposalsResponse)
        except NotelithError as error:
            # Its message may quote a note.
            log.warning("proposals for %s were not applied: %s", source, error.reason.name)
        if not reply.next_page_token:
            return
        request.page_token = reply.next_page_token
