//! Queries against a plain scan of the same notes.

use super::*;
use crate::proto::{NoteFilter, NoteOrder};

#[test]
fn every_mix_of_filters_agrees_with_a_scan() {
    let mut random = Random(3);
    // For each note: its folder, type, tag and status.
    let notes: Vec<[u32; 4]> = (0..300).map(|_| [0; 4].map(|_| random.below(3))).collect();
    let drafts = (1..).zip(&notes).map(|(id, [folder, kind, tag, status])| {
        let text = format!("---\ntype: k{kind}\nstatus: s{status}\n---\n#t{tag}/inner\n");
        (id, draft(SOURCE, &format!("f{folder}/deep/{id}.md"), &text))
    });
    let mut store = Store::default();
    store.write(&Vec::from_iter(drafts), &[]);
    for mix in 0..4_u32.pow(4) {
        // Each of the four conditions is one of three values, or absent.
        let wanted = [0, 2, 4, 6].map(|shift| Some(mix >> shift & 3).filter(|&value| value < 3));
        let [folder, kind, tag, status] = wanted;
        let filter = NoteFilter {
            folder: folder.map(|n| format!("f{n}")).unwrap_or_default(),
            tags: Vec::from_iter(tag.map(|n| format!("#T{n}"))),
            ..NoteFilter::default()
        };
        let kind = kind.map(|n| format!("k{n}"));
        let mut query = selection(kind.as_deref().as_slice(), filter);
        query.passing = status.map(|n| {
            let passing = (1..).zip(&notes).filter(|(_, note)| note[3] == n);
            passing.map(|(id, _)| id).collect()
        });
        let fits = |note: &[u32; 4]| {
            note.iter()
                .zip(wanted)
                .all(|(&own, w)| w.is_none_or(|w| w == own))
        };
        let scanned: Vec<Id> = (1..)
            .zip(&notes)
            .filter(|(_, note)| fits(note))
            .map(|(id, _)| id)
            .collect();
        assert_eq!(
            query.ids(&store.tables, 0, usize::MAX).unwrap(),
            scanned,
            "{wanted:?}"
        );
    }
}

#[test]
fn pages_give_each_note_once_and_in_order() {
    let mut paths: Vec<_> = (0..100).map(|n| format!("{}.md", n * 37 % 100)).collect();
    let store = Store::of(&Vec::from_iter(
        paths.iter().map(|path| (path.as_str(), "")),
    ));
    let query = selection(&[], NoteFilter::default());
    let all_pages = |order| {
        let (mut found, mut start) = (Vec::new(), Some(Vec::new()));
        while let Some(from) = start {
            let (notes, next) = query.page(&store.tables, order, &from, 7).unwrap();
            found.extend(notes.into_iter().map(|note| note.path));
            start = next;
        }
        found
    };
    assert_eq!(all_pages(NoteOrder::Unspecified), paths);
    paths.sort();
    assert_eq!(all_pages(NoteOrder::Path), paths);
}
