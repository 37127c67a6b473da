"""One server for the tools' tests, in which each test has a project of its own."""

from contextlib import closing
from itertools import count

import pytest

from notelith.embedded import EmbeddedCaller
from support.api import Api
from support.mcp_clients import Agent, over_stdio

_names = (f"p{number}" for number in count())


class InProject(Agent):
    def __init__(self, agent, api):
        super().__init__(agent.portal, agent.client)
        self.api, self.project = api, next(_names)
        api.CreateSource(source={"name": self.project})

    def call(self, tool, arguments):
        return super().call(tool, {"project": self.project} | arguments)

    def load(self, notes):
        assert not self.api.load(notes, source=self.project).failed

    def files(self):
        return {path: data.decode() for path, data in self.api.files(source=self.project).items()}

    def paths(self, tool="search_notes", /, **arguments):
        return [each["file_path"] for each in self.json(tool, **arguments)["results"]]


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    store = tmp_path_factory.mktemp("mcp") / "store"
    with closing(EmbeddedCaller(store, "tester")) as caller, over_stdio("--store", store) as agent:
        yield agent, Api(caller)


@pytest.fixture
def bare(shared):
    """It names no project."""
    return shared[0]


@pytest.fixture
def agent(shared):
    return InProject(*shared)
