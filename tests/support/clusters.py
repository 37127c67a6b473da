"""Stores on one log, here or behind servers, and telling whether two stores are the same."""

from contextlib import ExitStack, closing, contextmanager

from notelith.cluster import membership
from notelith.cluster.node import Node
from notelith.cluster.postgres import Log
from notelith.core.calls import Call
from notelith.embedded import EmbeddedCaller
from notelith.rpc.client import RemoteCaller
from notelith.store.tables import LAST_REVISION
from support.api import Api
from support.servers import Server
from support.stores import opened

_COMPRESSED = b"\0\0\0\0zstd"
_SAME_BYTES = "versions", "texts", "sources", "packs", "pack_files", "tokens", "log", "heads"
_PAST_STATES = 4


class LocalNode(Api):
    """It catches up only when it writes, or is told to."""

    def __init__(self, folder, url, sources=()):
        membership.become_node(folder, url, sources, lambda _: None)
        self._log = Log(url)
        self._node = Node(self._log)
        self.followers = []
        super().__init__(EmbeddedCaller(folder, "tester", log=_Leading(self)))

    def follow(self):
        self._node.catch_up(store_of(self))
        return self

    def close(self):
        self.caller.close()
        self._log.close()


class ServedNode(Api):
    def __init__(self, folder, url, *options):
        self.server = Server(folder, options=["--log", url, *options])
        self._callers = []
        super().__init__(self.at(None).caller)

    def at(self, consistency, token=None):
        address, level = self.server.address, consistency and str(consistency)
        self._callers.append(RemoteCaller(address, "tester", token, consistency=level))
        return Api(self._callers[-1])

    def close(self):
        for caller in self._callers:
            caller.close()
        if self.server.process.poll() is None:
            assert self.server.stop() == 0, self.server.log
        self.server.wait()


class _Leading:
    def __init__(self, node):
        self._node = node

    def write(self, store, work):
        result = self._node._node.write(store, work)
        for follower in self._node.followers:
            follower.follow()
        return result


def store_of(api):
    return api.caller._engine.store


def contents(api):
    """What must be equal on two nodes that are level.

    Before a purge the past may differ: a node that never saw the note binds its links elsewhere.
    """
    with store_of(api).read(Call()) as snapshot:
        found = {table: dict(snapshot.raw.items(table)) for table in _SAME_BYTES}
        # Which earlier texts are compressed, and against which, depends on where a node began.
        for key in [key for key, data in found["texts"].items() if data.startswith(_COMPRESSED)]:
            id, revision = int.from_bytes(key[:4]), LAST_REVISION - int.from_bytes(key[4:])
            sharer = next(v for v in snapshot.versions(id) if v.text_revision == revision)
            found["texts"][key] = snapshot.text(sharer)
        state = found["state"] = snapshot.state
        found["settings"] = snapshot.settings()
        found["requests"] = {key: answer[:2] for key, answer in snapshot.answers()}
        kept = range(state.revision, state.oldest_revision, -1)
        since = next((at for at in kept if snapshot.entry(at).purged), state.oldest_revision)
    revisions = range(state.revision, since, -max((state.revision - since) // _PAST_STATES, 1))
    for source in api.ListSources().sources:
        for as_of in [None, *({"revision": revision} for revision in revisions)]:
            ref = f"memory://{source.name}/*"
            walk = api.Traverse(source=source.name, ref=ref, as_of=as_of, max_nodes=100_000)
            edges = {(e.from_id, e.type, e.to_id, e.asserter_id) for e in walk.edges}
            found[f"edges of {source.name} at {as_of}"] = edges
    return found


def assert_same(one, other):
    ours, theirs = contents(one), contents(other)
    for part in ours.keys() | theirs.keys():
        assert ours.get(part) == theirs.get(part), part
    other.assert_sound()


def assert_identical(*nodes):
    """Of servers' nodes, whose stores this opens beside them."""
    for node in nodes:
        node.at("newest").GetStatus()
    with opened(nodes[0].server.store) as first:
        for node in nodes[1:]:
            with opened(node.server.store) as other:
                assert_same(first, other)


@contextmanager
def followed_node(folder, url):
    """A node that must end equal to one which followed each write, and to one which comes last."""
    with ExitStack() as stack:
        node = stack.enter_context(closing(LocalNode(folder / "store", url)))
        node.followers.append(stack.enter_context(closing(LocalNode(folder / "follower", url))))
        yield node
        assert_same(node, node.followers[0])
        assert_same(node, stack.enter_context(closing(LocalNode(folder / "latecomer", url))))
