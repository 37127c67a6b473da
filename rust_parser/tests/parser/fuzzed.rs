//! What the fuzzer has found, each cut down to its cause.

use crate::{invariants, list, read};

#[test]
fn an_entry_starts_at_its_own_key_even_one_that_is_absent_or_an_alias() {
    for (text, entries) in [
        ("---\na: b\n: [c]\n---\n", "2 a: b; 3 : [c]"),
        ("---\na: &k b\n*k : c\n---\n", "2 a: &k b; 3 *k : c"),
    ] {
        invariants::check(text.as_bytes());
        let found = list(&read(text).frontmatter, |entry| {
            format!("{} {}", entry.line, &text[entry.span.clone()])
        });
        assert_eq!(found, entries);
    }
}

#[test]
fn a_bracketed_tag_holds_no_line_end() {
    invariants::check(b"#[[a\nb]]");
}
