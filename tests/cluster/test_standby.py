"""A primary whose synchronous standby goes away."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from notelith.cluster import connection, membership
from support.api import refused
from support.clusters import LocalNode, assert_same
from support.postgres import PgBouncer, Postgres
from support.servers import eventually
from support.stores import opened

# Left in force, each of these would let a commit pass for replicated.
_CARELESS = "synchronous_commit=local", "client_min_messages=error"
_WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
_BUSY = """SELECT pid FROM pg_stat_activity
    WHERE application_name = 'notelith' AND state <> 'idle'"""


@pytest.fixture
def primary():
    with Postgres("fsync=off", "synchronous_standby_names=*", *_CARELESS) as running:
        yield running


@pytest.fixture
def standby(primary):
    with Postgres("fsync=off", standby_of=primary) as running:
        yield running


@pytest.fixture(params=["direct", "pooled"])
def url(request, primary, standby, closes):
    return closes(PgBouncer(primary.url)).url if request.param == "pooled" else primary.url


@pytest.fixture
def impatient(monkeypatch):
    """For calls that can only fail."""

    @contextmanager
    def shortened():
        with monkeypatch.context() as patch:
            patch.setattr(connection, "PATIENCE_SECONDS", 0.5)
            yield

    return shortened


def interrupt(primary, how, call):
    """Run `call`, which must fail, and end its wait for the standby. Returns its message."""
    with ThreadPoolExecutor() as pool, refused("UNAVAILABLE") as caught:
        running = pool.submit(call)
        eventually(lambda: running.done() or primary.query(f"SELECT pid {_WAITING}"))
        if how == "restart":
            primary.crash()
            primary.start()
        else:
            primary.query(f"SELECT pg_{how}_backend(pid) {_WAITING}")
        running.result()
    return caught.value.message


def log_revision(database):
    return database.query("SELECT revision FROM notelith_log")[0][0]


@pytest.mark.parametrize(
    ("url", "how"),
    [("direct", "cancel"), ("direct", "terminate"), ("direct", "restart"), ("pooled", "cancel")],
    indirect=["url"],
)
def test_no_write_is_acknowledged_that_a_standby_lacks(
    primary, standby, local, impatient, how, tmp_path, closes
):
    one, two = local("one"), local("two")
    one.write("a.md", "kept")
    standby.crash()
    message = interrupt(primary, how, lambda: one.write("b.md", "doubtful", request_id="r"))
    assert "may have committed" in message
    assert ("was cancelled" in message) == (how == "cancel")
    eventually(lambda: log_revision(primary) == 2)

    with impatient():
        for answer in (
            lambda: one.write("b.md", "doubtful", request_id="r"),
            lambda: two.write("b.md", "doubtful"),
            lambda: local("late"),
        ):
            with refused("UNAVAILABLE", "synchronous standby"):
                answer()
    assert "b.md" not in one.files() | two.files()

    primary.crash()
    standby.start()
    assert standby.query("SELECT pg_promote()") == [(True,)]
    for node in (one, two):
        node.close()
    one, two = (closes(LocalNode(tmp_path / name, standby.url)) for name in ("one", "two"))
    assert one.write("b.md", "doubtful", request_id="r").revision == 2
    assert two.follow().files() == {"a.md": b"kept", "b.md": b"doubtful"}
    assert_same(one, two)


def test_a_doubtful_write_is_acknowledged_once_the_standby_has_it(primary, standby, local):
    one, two = local("one"), local("two")
    standby.crash()
    interrupt(primary, "cancel", lambda: one.write("a.md", "text", request_id="r"))
    assert "was cancelled" in interrupt(primary, "cancel", two.follow)
    standby.start()
    assert two.write("a.md", "text", request_id="r").revision == 1
    # In turns, so that each confirms the other's commit while it holds the log's lock.
    for number in range(6):
        assert (one, two)[number % 2].write(f"{number}.md", "").revision == number + 2
    eventually(lambda: log_revision(standby) == 7)
    assert_same(two, one.follow())


def test_a_large_write_is_not_acknowledged_without_the_standby(primary, standby, local):
    node, notes = local("one"), {f"{number}.md": "" for number in range(300)}
    standby.crash()
    assert "was cancelled" in interrupt(primary, "cancel", lambda: node.load(notes))
    assert node.files() == {}


def test_a_join_is_not_done_until_the_standby_has_it(primary, standby, tmp_path, impatient):
    with opened(tmp_path / "old") as old:
        old.write("a.md", "text")

    def join():
        return membership.move_in(tmp_path / "old", primary.url, "tester")

    standby.crash()
    assert "was cancelled" in interrupt(primary, "cancel", join)
    with impatient(), refused("UNAVAILABLE", "synchronous standby"):
        join()
    standby.start()
    assert join() == 1


def test_a_missing_standby_leaks_no_backends(primary, standby, local, impatient):
    one, two = local("one"), local("two")
    one.write("a.md", "")
    standby.crash()
    # Its next connection has the shorter timeouts.
    one._log.close()
    with impatient():
        for number in range(4):
            for call in (lambda: one.write(f"{number}.md", ""), two.follow):  # noqa: B023
                with refused("UNAVAILABLE"):
                    call()
    # The first write, and the first try at confirming `a.md`.
    eventually(lambda: len(primary.query(_BUSY)) == 2)
    assert one.follow().files() == {"a.md": b""}
    standby.start()
    eventually(lambda: not primary.query(_BUSY))
    assert two.follow().files().keys() == {"a.md", "0.md"}
