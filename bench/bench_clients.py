"""Each figure is an SDK's import of the folder, through its conformance driver, once connected."""

from contextlib import closing
from functools import partial

import pytest

from bench.bench_import import assert_whole
from bench.driving import fresh_folders, in_turns, notelith, seconds
from clients.drivers import Driver
from support.servers import Server

_PATIENCE_SECONDS = 3_600


@pytest.fixture
def time_import(benchmark, vault, rows, workspace, rounds):
    def by_command(folder):
        with Server(folder) as server:
            return seconds(lambda: notelith("import", vault, "--server", server.address))

    def by_sdk(language, folder):
        # A new process each round, as the command line has, so that no compiler is warm.
        with Server(folder) as server, closing(Driver(language)) as driver:
            driver.ask(op="connect", address=server.address)
            took = seconds(lambda: driver.ask(_PATIENCE_SECONDS, op="import", folder=str(vault)))
            if not checked:
                assert_whole(rows, "--server", server.address)
                checked.append(folder)
        return took

    def timed(language):
        folders = fresh_folders(workspace)
        in_turns(benchmark, folders, partial(by_sdk, language), by_command, rounds(3))

    checked = []
    return timed


def test_import_sdk_python(time_import):
    time_import("python")


def test_import_sdk_typescript(time_import):
    time_import("typescript")


def test_import_sdk_go(time_import):
    time_import("go")


def test_import_sdk_java(time_import):
    time_import("java")
