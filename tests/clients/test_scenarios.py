"""Every scenario of `clients/conformance/scenarios`, through every SDK."""

from contextlib import ExitStack, closing
from functools import cache

import pytest

from clients.drivers import CLIENTS, FORMS, Driver
from clients.hosts import Host
from clients.steps import Play
from clients.values import Tagged, differences, load

SCENARIOS = {
    f"{file.stem}.{name}": scenario
    for file in sorted(CLIENTS.glob("conformance/scenarios/*.yaml"))
    for name, scenario in load(file).items()
}


@pytest.fixture(scope="session")
def hosts(tmp_path_factory):
    """Each kind of server is started when a scenario first needs it."""
    with ExitStack() as stack:

        @cache
        def host(kind):
            return stack.enter_context(closing(Host(tmp_path_factory.mktemp(kind), kind)))

        yield host


@pytest.fixture(scope="session")
def drivers():
    running = {}
    yield running
    with ExitStack() as stack:
        for driver in running.values():
            stack.callback(driver.close)


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize("form", sorted(FORMS))
def test_scenario(form, name, hosts, drivers, tmp_path):
    scenario = SCENARIOS[name]
    # A driver that fails a scenario may be anywhere in its protocol, so it is not used again.
    driver = drivers.pop(form, None) or Driver(form)
    try:
        host = hosts(scenario.get("server", "plain"))
        host.start()
        with ExitStack() as cleanup:
            Play(driver, host, tmp_path, cleanup).run(scenario["steps"])
            # The client must let go of the ports that this scenario is about to give up.
            driver.ask(op="connect", address=host.address)
    except BaseException:
        driver.kill()
        raise
    drivers[form] = driver


@pytest.mark.parametrize(
    ("found", "wanted", "fits"),
    [
        ({"a": 1, "b": 2}, {"a": 1}, True),
        ({}, {"a": "", "b": [], "c": False, "d": {"e": 0}}, True),
        ({}, {"a": 1}, False),
        ({}, {"a": {"b": "c"}}, False),
        ({"a": "x"}, {"a": ""}, False),
        (7, "7", False),
        ([1, 2], [1], False),
        ([{"a": 1}], [{"a": 2}], False),
        (2, Tagged("any", [1, 2]), True),
        (3, Tagged("any", [1, 2]), False),
        (None, Tagged("not", [""]), False),
        ("a", Tagged("not", [""]), True),
        ([1], Tagged("count", "2"), False),
    ],
)
def test_patterns(found, wanted, fits):
    assert (not any(differences(found, wanted))) == fits
