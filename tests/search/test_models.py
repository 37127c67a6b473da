import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
from support.stores import command, opened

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


def test_the_end_of_a_long_passage_is_in_its_vector(embedder):
    start = "Qx7 zv9 kj3 " * 60
    one, other = embedder.embed(
        [f"{start}a puppy chewed my slippers", f"{start}the tax return is due"]
    )
    (asked,) = embedder.embed(["dog"])
    assert one @ asked > other @ asked


def variant(folder, embedder, **files):
    """The default model in a folder of its own, with some files of settings."""
    from notelith.services.search import model_files, models

    shutil.copytree(model_files.weights_of(embedder.name)[0], folder)
    for name, content in files.items():
        file = folder / f"{name.replace('__', '/')}.json"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(content))
    return models.load(str(folder))


def test_pooling_and_prefixes_are_honoured_and_make_other_vectors(embedder, tmp_path):
    new = variant(tmp_path / "a", embedder, **{"1_Pooling__config": {"pooling_mode": "cls"}})
    old = variant(
        tmp_path / "b", embedder, **{"1_Pooling__config": {"pooling_mode_cls_token": True}}
    )
    most = variant(
        tmp_path / "c", embedder, **{"1_Pooling__config": {"pooling_mode_max_tokens": True}}
    )
    mean, first, same, largest = (each.embed(["a dog"])[0] for each in (embedder, new, old, most))
    assert (first @ same > 0.9999, first @ mean < 0.9, largest @ mean < 0.9) == (True, True, True)
    prompts = {"prompts": {"query": "Q: ", "document": "D: "}}
    prompted = variant(tmp_path / "d", embedder, config_sentence_transformers=prompts)
    known = variant(tmp_path / "e5-small", embedder)
    assert (prompted.embed(["x"], as_query=True) == embedder.embed(["Q: x"])).all()
    assert (known.embed(["x"]) == embedder.embed(["passage: x"])).all()
    assert len({each.identity for each in (embedder, new, most, prompted, known)}) == 5
    with refused("MODEL_UNAVAILABLE", "pooling `odd`"):
        variant(tmp_path / "f", embedder, **{"1_Pooling__config": {"pooling_mode": "odd"}})


def test_a_dense_layer_is_applied(embedder, tmp_path):
    import numpy as np
    from safetensors.numpy import save_file

    from notelith.services.search import model_files

    folder = shutil.copytree(model_files.weights_of(embedder.name)[0], tmp_path / "m")
    (folder / "2_Dense").mkdir()
    save_file(
        {"linear.weight": np.eye(8, 384, dtype=np.float32)}, folder / "2_Dense/model.safetensors"
    )
    (folder / "2_Dense/config.json").write_text('{"activation_function": "torch.nn.Identity"}')
    (folder / "modules.json").write_text(
        '[{"path": "2_Dense", "type": "sentence_transformers.Dense"}]'
    )
    start = embedder.embed(["a dog"])[0][:8]
    assert model_or_skip(str(folder)).embed(["a dog"])[0] == pytest.approx(
        start / np.linalg.norm(start), abs=1e-5
    )


def test_a_hub_that_fails_is_not_taken_to_lack_a_file(embedder, tmp_path):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            is_there = self.path.endswith(("main/config.json", "tokenizer.json"))
            self.send_response(200 if is_there else 503 if "Pooling" in self.path else 404)
            for header in (("X-Repo-Commit", "a" * 40), ("ETag", '"b"'), ("Content-Length", "2")):
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"{}")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "no_proxy": "127.0.0.1",
        }
        env["HF_HUB_CACHE"] = str(tmp_path / "cache")
        done = command(
            "--store", tmp_path / "store", "index", "--hybrid", "--model", "a/b", env=env
        )
        hub.shutdown()
    assert "cannot be reached for its 1_Pooling/config.json" in done.stderr
    assert not [path for path in asked if "onnx" in path]
