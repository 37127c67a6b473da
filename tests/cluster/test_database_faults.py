"""Each test has a PostgreSQL of its own, to stop."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import notelith_client
from support.api import refused
from support.clusters import assert_identical
from support.postgres import Postgres
from support.servers import eventually


class Writers:
    """Clients that write new notes without a pause, and retry as the SDK does."""

    def __init__(self, *nodes):
        self.acknowledged = {}
        self._stop, self._pool = threading.Event(), ThreadPoolExecutor()
        self._running = [self._pool.submit(self._write, *each) for each in enumerate(nodes * 2)]

    def _write(self, name, node):
        with notelith_client.connect(node.server.address) as client:
            for number in count():
                if self._stop.is_set():
                    return
                path = f"{name}/{number}.md"
                self.acknowledged[path] = client.write(path, path).revision

    def await_more(self):
        enough = len(self.acknowledged) + 40
        eventually(lambda: len(self.acknowledged) >= enough)

    def close(self):
        self._stop.set()
        with self._pool:
            for each in self._running:
                each.result()

    def assert_each_applied_once(self, node):
        assert node.at("newest").files() == {path: path.encode() for path in self.acknowledged}
        assert sorted(self.acknowledged.values()) == list(range(1, node.GetStatus().revision + 1))


def test_reads_go_on_without_the_database_and_nodes_recover(served, closes):
    with Postgres() as database:
        one, two = served("one", database.url), served("two", database.url)
        writers = closes(Writers(one, two))
        writers.await_more()
        database.crash()

        for node in (one, two):
            assert node.QueryNotes().notes
            for ask in (lambda: node.write("refused.md", ""), node.at("newest").GetStatus):  # noqa: B023
                with refused("UNAVAILABLE", "the cluster's log is unavailable"):
                    ask()
        with refused("UNAVAILABLE"):
            one.at(10_000).GetStatus()
        database.start()
        writers.await_more()
        writers.close()
        # Nobody asks it to: it listens again by itself.
        eventually(lambda: two.GetStatus().revision == len(writers.acknowledged))
        writers.assert_each_applied_once(one)
        assert_identical(one, two)

        database.crash()
        two.close()
        assert served("two", database.url).GetStatus().note_count == len(writers.acknowledged)


def both(primary, standby):
    return f"postgresql://notes@127.0.0.1:{primary.port},127.0.0.1:{standby.port}/postgres"


def promote(standby):
    assert standby.query("SELECT pg_promote()") == [(True,)]


def test_a_promoted_synchronous_standby_has_every_acknowledged_write(served, closes):
    with (
        Postgres("synchronous_standby_names=*") as primary,
        Postgres(standby_of=primary) as standby,
    ):
        url = both(primary, standby)
        one, two = served("one", url), served("two", url)
        writers = closes(Writers(one, two))
        writers.await_more()
        primary.crash()
        promote(standby)
        writers.await_more()
        writers.close()
        late = served("late", url)
        writers.assert_each_applied_once(late)
        assert_identical(one, two, late)


def test_a_node_stops_if_its_log_has_lost_commits(served):
    with Postgres() as primary:
        served("first", primary.url).write("a.md", "")
        with Postgres(standby_of=primary) as standby:
            node = served("node", both(primary, standby))
            standby.crash()
            node.write("b.md", "only the primary has this")
            primary.crash()
            standby.start()
            promote(standby)
            assert node.server.wait() != 0
            assert "the log has lost commits that the store has applied" in node.server.log
