"""The mean share of a question's evidence among the best hits or passages."""

from contextlib import closing
from statistics import fmean

import pytest

from bench.datasets import locomo, multihop
from notelith.embedded import EmbeddedCaller
from notelith.services.search import semantic_extra
from notelith.v1.search_service_pb2 import SEARCH_MODE_HYBRID
from support.api import Api

SETTINGS = {
    "plain_bm25": None,
    "without_graph": {"ignore_graph": True},
    "keyword": {},
    "hybrid": {"mode": SEARCH_MODE_HYBRID},
    "reranked": {"mode": SEARCH_MODE_HYBRID, "rerank": True},
}


@pytest.fixture(scope="module")
def talks(pytestconfig):
    if not pytestconfig.option.locomo:
        pytest.skip("--locomo names no data file")
    return locomo.read(pytestconfig.option.locomo)


@pytest.fixture(scope="module")
def api(talks, scratch):
    with closing(EmbeddedCaller(scratch / "locomo", "bench")) as caller:
        api = Api(caller)
        for talk in talks:
            assert api.load(talk.notes, source=talk.name).created == len(talk.notes)
        yield api


def searcher(api, talk, settings):
    if settings is None:
        return locomo.plain_bm25(talk)
    while "mode" in settings:
        status = api.UpdateSearchIndex(source=talk.name, embed=True).status
        if status.embedded_notes == status.note_count:
            break
    asked = {"source": talk.name, "filter": {"types": ["turn"]}, "limit": locomo.TOP, **settings}
    return lambda question: [hit.path for hit in api.Search(query=question, **asked).hits]


@pytest.mark.parametrize("name", SETTINGS)
def test_recall(benchmark, pytestconfig, api, talks, name):
    settings = SETTINGS[name]
    if "mode" in (settings or {}) and (pytestconfig.option.quick or not semantic_extra.installed()):
        pytest.skip("models are run only in a full run, with the extra `semantic`")

    def shares(talk):
        search = searcher(api, talk, settings)
        return [len(wanted & set(search(asked))) / len(wanted) for asked, wanted in talk.questions]

    found = benchmark.pedantic(lambda: {talk.name: shares(talk) for talk in talks})
    benchmark.extra_info.update(
        recall=fmean(share for own in found.values() for share in own),
        questions=sum(map(len, found.values())),
        by_conversation={name: fmean(own) for name, own in found.items()},
    )


def test_recall_of_events(benchmark, talks, workspace):
    """The turns as plain chat events, and the passages that Recall gives by default."""
    with closing(EmbeddedCaller(workspace / "store", "bench")) as caller:
        api, found = Api(caller), {}

        def ask():
            for talk in talks:
                api.UsePack(source=talk.name, name="agent-memory")
                events = [event | {"profile": "chat_realtime"} for event in talk.events]
                assert api.Ingest(source=talk.name, events=events).created == len(events)
                replies = (api.Recall(source=talk.name, query=asked) for asked, _ in talk.questions)
                found[talk.name] = [
                    len(wanted & {each.event for each in reply.passages}) / len(wanted)
                    for (_, wanted), reply in zip(talk.questions, replies, strict=True)
                ]

        benchmark.pedantic(ask)
    benchmark.extra_info.update(
        recall=fmean(share for own in found.values() for share in own),
        by_conversation={name: fmean(own) for name, own in found.items()},
    )


@pytest.mark.parametrize("name", multihop.SETS)
def test_recall_across_notes(benchmark, pytestconfig, workspace, name):
    if not pytestconfig.option.multihop:
        pytest.skip("--multihop names no folder")
    notes, questions = multihop.read(pytestconfig.option.multihop / f"{name}.json")
    with closing(EmbeddedCaller(workspace / "store", "bench")) as caller:
        api = Api(caller)
        assert api.load(notes).created == len(notes)

        def recall(**settings):
            replies = (api.Search(query=q, limit=multihop.TOP, **settings) for q, _ in questions)
            return fmean(
                len(wanted & {hit.path for hit in reply.hits}) / len(wanted)
                for (_, wanted), reply in zip(questions, replies, strict=True)
            )

        benchmark.extra_info.update(
            recall=benchmark.pedantic(recall), without_graph=recall(ignore_graph=True)
        )
