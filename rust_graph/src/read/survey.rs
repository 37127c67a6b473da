//! The traits of stored notes, which type detection works from.

use rayon::prelude::*;

use crate::error::Result;
use crate::ids::Id;
use crate::notes::rules::Rules;
use crate::notes::traits;
use crate::storage::records::Head;
use crate::storage::tables::Tables;

/// A note's path, its type under the rules, whether it declares that, and its traits. Each trait
/// stands between two line feeds.
pub type Surveyed = (String, String, bool, String);

/// Parses the notes across cores, and gives the type and traits of each.
pub fn survey(tables: &dyn Tables, rules: &Rules, ids: &[Id]) -> Result<Vec<Surveyed>> {
    let mut notes = Vec::with_capacity(ids.len());
    for &id in ids {
        let head = Head::load(tables, id)?;
        notes.push((head.text(tables, id)?, head));
    }
    let read = |(data, head): &(&[u8], Head)| {
        let reading = rules.read(head.label.path, data, head.stamp.written)?;
        let mut traits = traits::of(&reading.note);
        traits.retain(|each| !each.contains('\n'));
        let (path, declared) = (head.label.path.into(), reading.note.declared_type.is_some());
        let traits = format!("\n{}\n", traits.join("\n"));
        Ok((path, reading.note_type, declared, traits))
    };
    notes.par_iter().with_min_len(16).map(read).collect()
}
