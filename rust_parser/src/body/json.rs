//! JSON strings, which let a statement hold any text.

/// Decodes the string that `text` starts with, and gives the length of its source.
pub(super) fn string(text: &str) -> Option<(String, usize)> {
    let mut rest = text.strip_prefix('"')?;
    let mut out = String::new();
    loop {
        let stop = memchr::memchr3(b'"', b'\\', b'\n', rest.as_bytes())?;
        out.push_str(&rest[..stop]);
        rest = &rest[stop..];
        let escaped = match rest.as_bytes() {
            [b'"', ..] => return Some((out, text.len() - rest.len() + 1)),
            [b'\\', b'u', ..] => {
                let units = std::iter::from_fn(|| {
                    let hex = rest.strip_prefix("\\u")?.get(..4)?;
                    let unit = hex
                        .chars()
                        .try_fold(0, |unit, c| Some(unit * 16 + c.to_digit(16)?))?;
                    rest = &rest[6..];
                    Some(unit as u16)
                });
                let before = out.len();
                out.extend(char::decode_utf16(units).map(|c| c.unwrap_or('\u{fffd}')));
                if out.len() == before {
                    return None;
                }
                continue;
            }
            [b'\\', c @ (b'"' | b'\\' | b'/'), ..] => char::from(*c),
            [b'\\', b'n', ..] => '\n',
            [b'\\', b'r', ..] => '\r',
            [b'\\', b't', ..] => '\t',
            [b'\\', b'b', ..] => '\u{8}',
            [b'\\', b'f', ..] => '\u{c}',
            _ => return None,
        };
        out.push(escaped);
        rest = &rest[2..];
    }
}
