use std::borrow::Cow;

use notelith_parser::{Encoding, Options, Text, parse};

fn encode(text: &str, encoding: Encoding) -> Vec<u8> {
    match encoding {
        Encoding::Utf8 => text.into(),
        Encoding::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Encoding::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Encoding::Windows1252 => text
            .chars()
            .map(|c| if c == '€' { 0x80 } else { c as u8 })
            .collect(),
    }
}

#[test]
fn every_offset_maps_back_to_the_file() {
    for (encoding, bom, piece) in [
        (Encoding::Utf8, "", "aé🌱\r\n"),
        (Encoding::Utf8, "\u{feff}", "aé🌱\r\n"),
        (Encoding::Utf16Le, "\u{feff}", "aé🌱\r\n"),
        (Encoding::Utf16Be, "\u{feff}", "aé🌱\r\n"),
        (Encoding::Windows1252, "", "aé€\r\n"),
    ] {
        for nuls in ["", "\0\0\0"] {
            let file = format!("{bom}{nuls}{}{nuls}z", piece.repeat(40));
            let bytes = encode(&file, encoding);
            let text = Text::decode(&bytes).unwrap();
            assert_eq!(
                (text.encoding(), text.has_bom()),
                (encoding, !bom.is_empty())
            );
            assert_eq!(text.as_str(), piece.repeat(40) + "z");
            assert_eq!(Text::readable(&bytes), text.as_str());
            for (at, c) in text.as_str().char_indices() {
                assert!(
                    bytes[text.byte_offset(at)..].starts_with(&encode(&c.to_string(), encoding))
                );
            }
            assert_eq!(text.byte_offset(text.as_str().len()), bytes.len());
        }
    }
}

#[test]
fn utf8_is_borrowed() {
    assert!(matches!(
        Text::readable("\u{feff}é".as_bytes()),
        Cow::Borrowed("é")
    ));
}

#[test]
fn a_guess_is_a_warning() {
    for (bytes, line, word) in [
        (&b"a\ncaf\xe9"[..], 2, "Windows-1252"),
        (b"\xff\xfea\0\x00\xd8b", 1, "UTF-16"),
    ] {
        let note = parse("a.md", &Text::decode(bytes).unwrap(), &Options::default()).unwrap();
        assert_eq!((note.warnings.len(), note.warnings[0].line), (1, line));
        assert!(note.warnings[0].message.contains(word));
    }
}

#[test]
fn over_a_tenth_of_controls_is_binary() {
    assert!(Text::decode(b"").is_ok());
    assert!(Text::decode(b"\x1b12345678\n").is_ok());
    assert!(Text::decode(b"a\0\0\0\t\r\n\x0c").is_ok());
    assert!(
        Text::decode(b"\x1b1234567\n")
            .unwrap_err()
            .message
            .contains("binary")
    );
    assert!(Text::decode(&[0; 64]).is_err());
    assert_eq!(Text::readable(b"\x01\x02"), "\x01\x02");
}
