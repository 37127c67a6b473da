import shutil

import pytest

from notelith.core.calls import Call
from notelith.core.errors import NotelithError, Reason
from notelith.dispatch import Engine
from notelith.services.search import keywords
from notelith.services.search import semantic_extra as extra
from notelith.store import tables
from notelith.v1.search_service_pb2 import SEARCH_MODE_HYBRID as HYBRID
from notelith.v1.search_service_pb2 import SEARCH_MODE_KEYWORD as KEYWORD
from notelith.v1.search_service_pb2 import ConfigureSearchRequest
from support.api import refused
from support.servers import eventually
from support.stores import opened

NOTES = {
    "dog.md": "Our puppy chewed the slippers.\n",
    "tax.md": "The quarterly return is due to the revenue office.\n",
    "sea.md": "---\ntype: trip\n---\nWe sailed past the lighthouse at dawn.\n",
}


def model_or_skip(name):
    if not extra.installed():
        pytest.skip("the extra `semantic` is not installed")
    from notelith.services.search import models

    try:
        return models.load(name)
    except NotelithError as error:
        if "model hub" not in error.message:
            raise
        pytest.skip(error.message)


@pytest.fixture
def embedder():
    return model_or_skip(extra.DEFAULT_EMBEDDING_MODEL)


@pytest.fixture
def reranker():
    return model_or_skip(extra.DEFAULT_RERANK_MODEL)


def test_hybrid_finds_a_meaning_without_its_words(embedder, api):
    api.load(NOTES)
    assert not api.Search(query="canine footwear").hits
    reply = api.Search(query="canine footwear", mode=HYBRID)
    first = reply.hits[0]
    assert (first.path, first.snippet, first.line) == ("dog.md", NOTES["dog.md"].strip(), 1)
    assert (first.parts.keyword, reply.unembedded_notes) == (0, 0)
    narrowed = api.Search(query="canine boat", mode=HYBRID, filter={"types": ["trip"]})
    assert [hit.path for hit in narrowed.hits] == ["sea.md"]
    assert not api.Search(query=" ", mode=HYBRID).hits


def test_an_upgrade_keeps_the_vectors(embedder, tmp_path, monkeypatch):
    with opened(tmp_path) as api:
        api.load(NOTES)
        api.Search(query="canine", mode=HYBRID)
    monkeypatch.setattr(tables, "DERIVATION", tables.DERIVATION + 1)
    monkeypatch.setattr(keywords, "VERSION", "later")
    monkeypatch.setattr("notelith.services.search.vectors._save", None)
    with opened(tmp_path) as api:
        reply = api.Search(query="canine footwear", mode=HYBRID)
        assert (reply.hits[0].path, reply.unembedded_notes) == ("dog.md", 0)
        assert api.ListChanges().changes[0].operation == "Upgrade"


def test_vectors_follow_writes_and_report_their_lag(embedder, api, tmp_path):
    api.load(NOTES)
    api.Search(query="canine", mode=HYBRID)
    api.write("tax.md", "A terrier barked.")
    api.DeleteNote(ref="dog.md")
    assert api.GetSearchStatus().status.embedded_notes == 1
    assert api.Search(query="canine", mode=HYBRID, allow_stale=True).unembedded_notes == 1
    assert api.Search(query="canine", mode=HYBRID).hits[0].path == "tax.md"
    (tmp_path / "store/search/vectors.db").write_bytes(b"junk" * 999)
    assert api.Search(query="canine", mode=HYBRID).hits[0].path == "tax.md"


def test_another_model_embeds_again(embedder, api, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    folder = tmp_path / "model"
    folder.mkdir()
    for file in ("config.json", "tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(try_to_load_from_cache(embedder.name, file), folder)
    api.load(NOTES)
    assert api.UpdateSearchIndex(embed=True).status.embedded_notes == 3
    api.ConfigureSearch(embedding_model=str(folder))
    assert api.GetSearchStatus().status.embedded_notes == 0
    assert api.Search(query="canine", mode=HYBRID).hits[0].path == "dog.md"
    assert api.GetSearchStatus().status.embedded_notes == 3


def test_a_server_embeds_a_hybrid_source_unasked(embedder, served_api):
    served_api.load(NOTES)
    served_api.ConfigureSearch(hybrid=True)
    eventually(lambda: served_api.GetSearchStatus().status.embedded_notes == 3)
    assert served_api.Search(query="canine").hits[0].path == "dog.md"
    assert not served_api.Search(query="canine", mode=KEYWORD).hits


def test_the_converted_cross_encoder_gives_its_published_scores(reranker):
    texts = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = reranker.relevance("How many people live in Berlin?", texts)
    assert list(scores) == pytest.approx([8.6, -4.3], abs=0.4)


def test_reranking_prefers_an_answer_to_an_echo(reranker, api):
    api.load({"1.md": "Many people like live music. Berlin.", "2.md": "Berlin has 3.5m residents."})
    question = "How many people live in Berlin?"
    assert api.Search(query=question, limit=1).hits[0].path == "1.md"
    reply = api.Search(query=question, limit=1, rerank=True)
    assert ([hit.path for hit in reply.hits], reply.truncated) == (["2.md"], True)


def test_a_missing_or_broken_model_is_named(embedder, api, tmp_path):
    api.load(NOTES)
    api.ConfigureSearch(embedding_model=str(tmp_path / "none"), rerank_model=str(tmp_path))
    (tmp_path / "model.onnx").write_text("junk")
    with refused("MODEL_UNAVAILABLE", "no such folder"):
        api.Search(query="puppy", mode=HYBRID)
    with refused("MODEL_UNAVAILABLE", str(tmp_path)):
        api.Search(query="puppy", rerank=True)


def test_without_the_extra_nothing_falls_back(api, monkeypatch):
    monkeypatch.setattr(extra, "installed", lambda: False)
    api.load(NOTES)
    for fields in ({"mode": HYBRID}, {"rerank": True}):
        with refused("MODEL_UNAVAILABLE", "notelith[semantic]"):
            api.Search(query="puppy", **fields)
    with refused("MODEL_UNAVAILABLE"):
        api.ConfigureSearch(hybrid=True)
    assert api.Search(query="puppy").hits


def test_a_remote_caller_chooses_no_model(tmp_path):
    request = ConfigureSearchRequest(embedding_model=str(tmp_path)).SerializeToString()
    with Engine(tmp_path) as engine:
        (outcome,) = engine.commit([engine.prepare("ConfigureSearch", request, Call(local=False))])
    assert outcome.reason is Reason.PERMISSION_DENIED
