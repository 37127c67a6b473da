//! Note ids, and the text forms of ids, etags and checksums.

/// A note's number in its store. Zero is no note.
pub type Id = u32;

/// Overwrites `text` with the id as the API writes it (`id:7`), reusing its buffer.
pub(crate) fn set_id(text: &mut String, id: Id) {
    text.clear();
    text.push_str("id:");
    text.push_str(itoa::Buffer::new().format(id));
}

/// The id as the API writes it: `id:7`.
pub fn id_text(id: Id) -> String {
    let mut text = String::with_capacity(13);
    set_id(&mut text, id);
    text
}

/// The etag of the version of a note that `revision` made.
pub fn etag(id: Id, revision: u64) -> String {
    format!("{id:x}-{revision:x}")
}

/// The bytes in lowercase hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let digits = digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]);
    String::from_utf8(digits.collect()).unwrap_or_default()
}
