"""Each figure is an SDK's import of the folder, through its conformance driver, once connected."""

from contextlib import ExitStack, closing

import pytest

from bench.bench_import import assert_whole
from bench.driving import fresh_folders
from clients.drivers import Driver
from support.servers import Server

_PATIENCE_SECONDS = 3_600


@pytest.fixture
def time_import(benchmark, vault, rows, workspace, rounds):
    def timed(language):
        folders = fresh_folders(workspace)

        def start():
            running.close()
            address = running.enter_context(Server(next(folders))).address
            # A new process each round, as the command line has, so that no compiler is warm.
            driver = running.enter_context(closing(Driver(language)))
            driver.ask(op="connect", address=address)
            return (driver, address), {}

        def load(driver, address):
            return driver.ask(_PATIENCE_SECONDS, op="import", folder=str(vault)), address

        with ExitStack() as running:
            totals, address = benchmark.pedantic(load, setup=start, rounds=rounds(5))
            assert (totals["created"], totals["failed"]) == (len(rows.notes), [])
            assert_whole(rows, "--server", address)

    return timed


def test_import_sdk_python(time_import):
    time_import("python")


def test_import_sdk_typescript(time_import):
    time_import("typescript")


def test_import_sdk_go(time_import):
    time_import("go")


def test_import_sdk_java(time_import):
    time_import("java")
