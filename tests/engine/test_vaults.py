"""The public vaults go in whole, over gRPC, and come out byte for byte."""

import pytest

CONVERSIONS = {
    "crlf": lambda data: data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"),
    "bom": lambda data: data.decode("utf-8-sig").encode("utf-8-sig"),
    "utf16": lambda data: data.decode("utf-8-sig").encode("utf-16"),
}


@pytest.mark.parametrize("vault", ["kepano", "dendron-site", "vp-schemas"])
def test_a_vault_means_the_same_however_it_is_saved(served_api, shared_data, vault):
    api, root = served_api, shared_data / "vaults" / vault
    notes = {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*.md")}
    assert api.load(notes).created == len(notes)
    assert api.files() == notes
    for name, convert in CONVERSIONS.items():
        converted = {path: convert(data) for path, data in notes.items()}
        assert api.load(converted, source=name).created == len(notes)
        assert api.files(source=name) == converted
        assert api.edges(name) == api.edges()
    api.assert_sound()
