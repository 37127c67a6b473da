from collections import Counter

import pytest


def edges(api):
    reply = api.Traverse(ref="memory://main/*", max_nodes=100_000)
    return Counter((edge.from_id, edge.type, edge.to_id) for edge in reply.edges)


@pytest.mark.parametrize("vault", ["kepano", "dendron-site"])
def test_a_real_vault_keeps_its_edges_through_moves(api, shared_data, vault):
    root = shared_data / "vaults" / vault
    api.load({f"v/{file.relative_to(root)}": file.read_bytes() for file in root.rglob("*.md")})
    before = edges(api)
    for at, (hub, _) in enumerate(Counter(to for _, _, to in before).most_common(3)):
        reply = api.MoveNote(ref=hub, path=f"v/hubs/It's hub ({at}).md", title=f"Hub: {at}")
        assert reply.rewritten
        assert not reply.broken_links
    assert not api.MoveFolder(folder="v", new_folder="w/x y").broken_links
    assert edges(api) == before
    api.assert_sound()
