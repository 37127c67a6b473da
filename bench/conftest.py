import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import grpc
import pytest

from bench.corpus import Corpus
from bench.driving import notelith
from bench.peers import sqlite
from notelith import _native
from support.servers import Server

PACK = """\
api_version: gbrain-schema-pack-v1
name: bench
version: 1.0.0
page_types:
  - {name: researcher, primitive: entity, aliases: [person]}
  - {name: engineer, primitive: entity, aliases: [person]}
"""


def pytest_addoption(parser):
    parser.addoption("--notes", type=int, default=100_000)
    parser.addoption("--scale", type=int, default=10)
    parser.addoption("--quick", action="store_true")
    parser.addoption("--basic-memory", type=Path)
    parser.addoption("--vaults", type=Path)
    parser.addoption("--locomo", type=Path)
    parser.addoption("--multihop", type=Path)


def pytest_configure(config):
    if _native.BUILD_PROFILE != "release":
        raise pytest.UsageError("this is a debug build: run `maturin develop --release` first")


def pytest_benchmark_update_json(config, benchmarks, output_json):
    output_json["notes"] = config.option.notes
    output_json["scale"] = config.option.scale


@pytest.fixture(scope="session")
def rounds(pytestconfig):
    """How often to repeat something that a full run repeats `full` times."""
    return lambda full: max(full // 100, 1) if pytestconfig.option.quick else full


@pytest.fixture(scope="session")
def scratch(tmp_path_factory):
    """Removed at the end, unlike pytest's own folders: a run writes gigabytes."""
    folder = tmp_path_factory.mktemp("bench")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def vaults_folder():
    """In memory where there is room, so that no engine reads files that the cache has dropped."""
    memory = Path("/dev/shm")
    roomy = memory.is_dir() and shutil.disk_usage(memory).free > 8 << 30
    with tempfile.TemporaryDirectory(dir=memory if roomy else None) as folder:
        yield Path(folder)


@pytest.fixture
def workspace(scratch):
    folder = scratch / "workspace"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def corpus(pytestconfig):
    return Corpus(pytestconfig.option.notes)


@pytest.fixture(scope="session")
def vault(corpus, vaults_folder):
    corpus.write(vaults_folder / "vault")
    return vaults_folder / "vault"


@pytest.fixture(scope="session")
def rows(corpus):
    return sqlite.Rows(corpus)


@pytest.fixture(scope="session")
def pack_file(scratch):
    (scratch / "pack.yaml").write_text(PACK)
    return scratch / "pack.yaml"


@pytest.fixture(scope="session")
def store(vault, scratch, pack_file):
    """The corpus, imported. Note number n has the id n + 1. Nothing writes to it."""
    notelith("schema", "use", pack_file, "--store", scratch / "store")
    notelith("import", vault, "--store", scratch / "store")
    return scratch / "store"


@pytest.fixture
def own_store(store, workspace):
    return Path(shutil.copytree(store, workspace / "store"))


@pytest.fixture
def server(own_store):
    with Server(own_store) as server:
        yield server


@pytest.fixture
def channel(server):
    with closing(grpc.insecure_channel(server.address)) as channel:
        yield channel


@pytest.fixture(scope="session")
def basic_memory(pytestconfig):
    if not pytestconfig.option.basic_memory:
        pytest.skip("--basic-memory names no Python that has basic-memory installed")
    return pytestconfig.option.basic_memory


@pytest.fixture(scope="session")
def hundred_notes(scratch):
    corpus = Corpus(100)
    corpus.write(scratch / "hundred")
    return corpus, scratch / "hundred"


@pytest.fixture(scope="session")
def real_vaults(pytestconfig):
    if not pytestconfig.option.vaults:
        pytest.skip("--vaults names no folder of real vaults")
    return pytestconfig.option.vaults
