"""Text to and from the encodings that a note may have."""

import codecs
import struct

from notelith.v1.parsed_note_pb2 import Encoding

_UTF16 = {Encoding.ENCODING_UTF16_LE: "utf-16-le", Encoding.ENCODING_UTF16_BE: "utf-16-be"}
_UNIT_FORMATS = {Encoding.ENCODING_UTF16_LE: "<{}H", Encoding.ENCODING_UTF16_BE: ">{}H"}
# The five bytes that the code page leaves out are controls, as the parser reads them.
_WINDOWS_1252 = "".join(bytes([b]).decode("cp1252", "ignore") or chr(b) for b in range(256))
_TO_WINDOWS_1252 = codecs.charmap_build(_WINDOWS_1252)


def decode(data: bytes, encoding: Encoding.ValueType) -> str:
    """Decode a note's bytes, replacing invalid sequences."""
    if encoding == Encoding.ENCODING_WINDOWS_1252:
        return codecs.charmap_decode(data, "strict", _WINDOWS_1252)[0]
    return data.decode(_UTF16.get(encoding, "utf-8"), "replace")


def encode(text: str, encoding: Encoding.ValueType) -> bytes:
    """Encode text. Raises UnicodeEncodeError for what the encoding cannot represent."""
    if encoding == Encoding.ENCODING_WINDOWS_1252:
        return codecs.charmap_encode(text, "strict", _TO_WINDOWS_1252)[0]
    return text.encode(_UTF16.get(encoding, "utf-8"))


def unit_bytes(encoding: Encoding.ValueType) -> int:
    """The size of one code unit in bytes."""
    return 2 if encoding in _UTF16 else 1


def to_units(data: bytes, encoding: Encoding.ValueType) -> str:
    """Convert bytes to a string with one character for each whole code unit."""
    if encoding not in _UTF16:
        return data.decode("latin-1")
    units = struct.unpack_from(_UNIT_FORMATS[encoding].format(len(data) // 2), data)
    return "".join(map(chr, units))


def from_units(units: str, encoding: Encoding.ValueType) -> bytes:
    """Convert the result of `to_units` back to bytes."""
    return units.encode(_UTF16.get(encoding, "latin-1"), "surrogatepass")
