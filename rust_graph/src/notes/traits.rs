//! Traits: the features of a note, apart from its path, that hint at its type. A pack's `when`
//! tests them, and type detection groups notes by them.
//!
//! A trait is a letter and a name: `k` a frontmatter key, `v` such a key with `=` and a short
//! value, `c` a category, `r` the verb of a typed relation, and `t` a tag of the frontmatter.

use notelith_parser::{Data, Note, Value};

use crate::notes::names::fold;

/// A longer name or value says what a note is about, not what it is.
const LONGEST: usize = 60;

/// A trait in the form that is compared: case-folded, and with a link replaced by its name.
pub fn canonical(letter: char, name: &str, value: Option<&str>) -> String {
    let mut found = format!("{letter}{}", fold(name.trim()));
    if let Some(value) = value.map(str::trim) {
        let inside = value.strip_prefix("[[").and_then(|v| v.strip_suffix("]]"));
        let value = inside.and_then(|v| v.split('|').next()).unwrap_or(value);
        found.extend(["=", &fold(value)]);
    }
    found
}

/// A note's traits, sorted and distinct.
pub(crate) fn of(note: &Note) -> Vec<String> {
    let mut found = Vec::new();
    let mut add = |letter, name: &str, value: Option<&str>| {
        if name.len() <= LONGEST && value.is_none_or(|value| value.len() <= LONGEST) {
            found.push(canonical(letter, name, value));
        }
    };
    for entry in &note.frontmatter {
        add('k', &entry.key, None);
        let values: &[Value] = match &entry.value.data {
            Data::List(values) => values,
            _ => std::slice::from_ref(&entry.value),
        };
        for value in values {
            if let Data::Text(text) = &value.data {
                add('v', &entry.key, Some(text));
            }
        }
    }
    let categories = note.observations.iter().flat_map(|o| &o.category);
    categories.for_each(|category| add('c', category, None));
    let relations = note.relations.iter();
    let typed = relations.filter(|r| !r.form.is_in_frontmatter());
    typed.flat_map(|r| &r.verb).for_each(|v| add('r', v, None));
    note.tags.iter().for_each(|tag| add('t', tag, None));
    found.sort_unstable();
    found.dedup();
    found
}
