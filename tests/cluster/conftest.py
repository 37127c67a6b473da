from contextlib import ExitStack, closing

import pytest

from support.clusters import LocalNode, ServedNode


@pytest.fixture
def url(postgres):
    return postgres.new_url()


@pytest.fixture
def closes():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def local(tmp_path, url, closes):
    """Makes a node in this process, by the name of its folder."""
    return lambda name, *sources: closes(LocalNode(tmp_path / name, url, sources))


@pytest.fixture
def served(tmp_path, closes):
    """Starts a node as a server, by the name of its folder."""
    return lambda name, url, *options: closes(ServedNode(tmp_path / name, url, *options))
