//! What a note shows of its kind, apart from its path: for a pack's `when`, and for finding types.
//!
//! A trait is a letter and a name: `k` a frontmatter key, `v` such a key with `=` and a short
//! value, `c` a category, `r` the verb of a typed relation, and `t` a tag of the frontmatter.

use notelith_parser::{Data, LinkForm, Note, Value};
use rayon::prelude::*;

use crate::names::fold;
use crate::records::Head;
use crate::{Id, Result, Rules, Tables};

/// A longer name or value says what a note is about, not what it is.
const LONGEST: usize = 60;

/// A trait as it is compared: in any case, and with a link standing for its name.
pub fn spelt(letter: char, name: &str, value: Option<&str>) -> String {
    let mut found = format!("{letter}{}", fold(name.trim()));
    if let Some(value) = value.map(str::trim) {
        let inside = value.strip_prefix("[[").and_then(|v| v.strip_suffix("]]"));
        let value = inside.and_then(|v| v.split('|').next()).unwrap_or(value);
        found.extend(["=", &fold(value)]);
    }
    found
}

/// Sorted and distinct.
pub(crate) fn of(note: &Note) -> Vec<String> {
    let mut found = Vec::new();
    let mut add = |letter, name: &str, value: Option<&str>| {
        if name.len() <= LONGEST && value.is_none_or(|value| value.len() <= LONGEST) {
            found.push(spelt(letter, name, value));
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
    let typed = relations.filter(|r| r.form != LinkForm::Frontmatter);
    typed.flat_map(|r| &r.verb).for_each(|v| add('r', v, None));
    note.tags.iter().for_each(|tag| add('t', tag, None));
    found.sort_unstable();
    found.dedup();
    found
}

/// A note's path, its type under the rules, whether it declares that, and its traits. Each trait
/// stands between two line feeds.
pub type Surveyed = (String, String, bool, String);

pub fn survey(tables: &dyn Tables, rules: &Rules, ids: &[Id]) -> Result<Vec<Surveyed>> {
    let mut notes = Vec::with_capacity(ids.len());
    for &id in ids {
        let head = Head::load(tables, id)?;
        notes.push((head.text(tables, id)?, head));
    }
    let read = |(data, head): &(&[u8], Head)| {
        let reading = rules.read(head.label.path, data, head.stamp.written)?;
        let mut traits = of(&reading.note);
        traits.retain(|each| !each.contains('\n'));
        let (path, declared) = (head.label.path.into(), reading.note.declared_type.is_some());
        let traits = format!("\n{}\n", traits.join("\n"));
        Ok((path, reading.note_type, declared, traits))
    };
    notes.par_iter().with_min_len(16).map(read).collect()
}
