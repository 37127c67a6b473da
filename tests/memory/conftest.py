import pytest


@pytest.fixture
def api(api):
    api.UsePack(name="agent-memory")
    return api


@pytest.fixture
def served_api(served_api):
    served_api.UsePack(name="agent-memory")
    return served_api
