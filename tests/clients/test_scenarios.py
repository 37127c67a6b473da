"""Every scenario of `clients/conformance/scenarios`, through every SDK."""

import os
import sys
from contextlib import ExitStack, closing
from functools import cache
from itertools import takewhile

import pytest

from clients.drivers import CLIENTS, EMBEDDED, FORMS, Driver
from clients.hosts import Host
from clients.steps import Play
from clients.values import Tagged, differences, load
from notelith.folders.record import path_text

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
    play(form, SCENARIOS[name], hosts, drivers, tmp_path)


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_embedded(name, hosts, drivers, tmp_path):
    """The driver opens the store that the host's server has, and never calls that server."""
    scenario = SCENARIOS[name]
    steps = list(takewhile(lambda step: not network_in(step, scenario), scenario["steps"]))
    rest = scenario["steps"][len(steps) :]
    if not rest or any("ok" in step or "error" in step for step in steps):
        play(EMBEDDED, scenario | {"steps": steps}, hosts, drivers, tmp_path)
    if rest:
        pytest.skip(f"from step {len(steps) + 1} it is about {network_in(rest[0], scenario)}")


def network_in(step, scenario):
    """What a step needs of a network, if anything. Only this excuses `notelith.open` from it."""
    options = step.get("connect") or {}
    if "server" in step:
        return "killing or pausing the server"
    if "address" in options or "relay_read_streams" in step:
        return "the relay, or addresses"
    if "connect" in step and "server" in scenario and "token" not in options:
        # With a token, it is about that token's rights.
        return "TLS"
    return None


def play(form, scenario, hosts, drivers, tmp_path):
    # A driver that fails a scenario may be anywhere in its protocol, so it is not used again.
    driver = drivers.pop(form, None) or Driver(form)
    try:
        host = hosts(scenario.get("server", "plain"))
        host.start()
        with ExitStack() as cleanup:
            Play(driver, host, tmp_path, cleanup).run(scenario["steps"])
            # The client must let go of the ports that this scenario is about to give up.
            driver.ask(op="connect", address=driver.address_of(host))
    except BaseException:
        driver.kill()
        raise
    drivers[form] = driver


def importing(place, folder):
    """Steps in which importing `place` must send `folder` as the command line spells it."""
    return [
        {"connect": {"address": "$relay"}},
        {"import": {"folder": str(place)}, "ok": {"created": 1}},
        {
            "relayed": "NoteService/ImportNotes",
            "ok": [{"requests": [{"folder": path_text(folder)}]}],
        },
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("form", sorted(FORMS))
def test_an_import_of_a_folder_whose_name_is_not_utf8(form, hosts, drivers, tmp_path):
    name = os.fsdecode(b"caf\xe9 \xe8\xaa \xed\xa0\x80 " + "\ufffd🦉".encode())
    steps = importing(tmp_path / "link", tmp_path / name)
    if form == "typescript":
        # Node cannot reach such a folder by a string.
        steps = [{"import": {"folder": f"{tmp_path}/link"}, "error": {"reason": "FOLDER_REFUSED"}}]
    files = {"files": {f"{name}/a.md": "text", "link": Tagged("link", name)}}
    play(form, {"steps": [files, *steps]}, hosts, drivers, tmp_path)


@pytest.mark.parametrize("form", ["go", "java"])
def test_an_import_of_one_file_sends_its_parent(form, hosts, drivers, tmp_path):
    links = {"vault/a.md": Tagged("link", "../far/b.md"), "link": Tagged("link", "vault")}
    files = {"files": {"far/b.md": "text", **links}}
    steps = importing(tmp_path / "link/a.md", tmp_path / "vault")
    play(form, {"steps": [files, *steps]}, hosts, drivers, tmp_path)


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
