"""`Settings` opens no channel, so no address here is ever dialled."""

import pytest

from notelith_client import DEFAULT_ADDRESS
from notelith_client._options import Settings


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch):
    monkeypatch.delenv("NOTELITH_SERVER", raising=False)
    monkeypatch.delenv("NOTELITH_TOKEN", raising=False)


def test_the_argument_comes_before_the_environment(monkeypatch):
    assert Settings(None, {}).addresses == [DEFAULT_ADDRESS]
    monkeypatch.setenv("NOTELITH_SERVER", "localhost:1, [::1]:2,:3")
    monkeypatch.setenv("NOTELITH_TOKEN", "kept\n")
    assert Settings(None, {}).addresses == ["localhost:1", "[::1]:2", "127.0.0.1:3"]
    assert Settings([":4", "unix:/a"], {}).addresses == ["127.0.0.1:4", "unix:/a"]
    assert Settings(None, {}).headers == {"authorization": "Bearer kept"}
    assert Settings(None, {"token": "given"}).headers == {"authorization": "Bearer given"}
    assert Settings(None, {"token": ""}).headers == {}


@pytest.mark.parametrize("address", ["localhost", "http://a:1", "a:x", "a:65536", "a:1,", "::1:80"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(ValueError, match="is not HOST:PORT"):
        Settings(address, {})


@pytest.mark.parametrize("address", ["notes.invalid:1", ":1,localhost.invalid:1", "192.0.2.1:1"])
def test_a_token_leaves_loopback_only_under_tls_or_by_leave(address):
    with pytest.raises(ValueError, match="in the clear"):
        Settings(address, {"token": "secret"})
    assert Settings(address, {"token": "secret", "tls": True}).credentials
    assert Settings(address, {"token": "secret", "allow_cleartext_token": True}).headers


def test_bad_options_are_refused_by_name(tmp_path):
    file = tmp_path / "not.pem"
    file.write_text("text")
    for options, kind, words in [
        ({"tokn": "x"}, TypeError, "tokn"),
        ({"consistency": "strong"}, ValueError, "strong"),
        ({"token": "a\nb"}, ValueError, "token"),
        ({"cert_file": file}, ValueError, "key_file"),
        ({"ca_file": tmp_path / "absent.pem"}, FileNotFoundError, "absent.pem"),
        ({"ca_file": file}, ValueError, "not.pem"),
        ({"cert_file": file, "key_file": file}, ValueError, "not.pem"),
    ]:
        with pytest.raises(kind, match=words):
            Settings(None, options)
