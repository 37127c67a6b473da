//! What a caller with a scope can read and write.

use super::*;
use crate::{Error, Scope, ScopedTables, hides, look_up, note, unresolved};

const GUEST: &str = "---\nlane: guest\n---\n";

fn guest() -> Scope {
    Scope {
        sources: vec![SOURCE.into()],
        lanes: vec!["guest".into()],
        entity_kinds: Box::new(|_| Ok(None)),
    }
}

/// Notes 1 and 3 are the guest's. Note 2 is in another lane, and note 4 in another source.
fn store() -> Store {
    let first = format!("{GUEST}[[Secret]] and [[Open]]");
    let mut store = Store::of(&[("A.md", &first), ("Secret.md", "[[A]]"), ("Open.md", GUEST)]);
    store.write(
        &[(4, draft("work", "W.md", &format!("{GUEST}[[main::A]]")))],
        &[],
    );
    store
}

#[test]
fn no_read_finds_a_hidden_note() {
    let (store, scope) = (store(), guest());
    assert_eq!(edges(&store.tables, 4, None).len(), 4);
    let tables = ScopedTables::new(store.tables, Some(&scope));
    assert_eq!(
        edges(&tables, 4, None),
        Edges::from([(1, "links_to".into(), 3)])
    );
    assert_eq!(look_up(&tables, SOURCE, "Secret", "").unwrap(), []);
    assert_eq!(note(&tables, 2, true).unwrap(), None);
    assert_eq!(
        selection(&[], Default::default())
            .ids(&tables, 0, 10)
            .unwrap(),
        [1, 3]
    );
    assert_eq!(walk(1, 3, Follow::default()).reach(&tables).unwrap(), [3]);
}

#[test]
fn a_link_to_a_hidden_note_looks_unresolved() {
    let scope = guest();
    let tables = ScopedTables::new(store().tables, Some(&scope));
    let (links, _) = unresolved(&tables, SOURCE, false, (0, 0), 10).unwrap();
    let links: Vec<_> = links
        .iter()
        .map(|link| (&*link.target, link.candidate_count))
        .collect();
    assert_eq!(links, [("Secret", 0)]);
}

#[test]
fn a_change_of_lane_shows_no_history() {
    let (mut store, scope) = (store(), guest());
    let before = Some(store.revision);
    store.put(2, "Secret.md", GUEST);
    store.put(3, "Open.md", "");
    let tables = ScopedTables::new(store.tables, Some(&scope));
    let hidden = |id| [None, before].map(|at| hides(&tables, id, at).unwrap());
    assert_eq!(
        [1, 2, 3].map(hidden),
        [[false, false], [false, true], [true, true]]
    );
}

#[test]
fn writes_stay_within_the_scope() {
    let (store, scope) = (store(), guest());
    let permits = |id, new: Option<Draft>| match scope.permit(
        &store.tables,
        id,
        new.as_ref().map(Draft::head).as_ref(),
    ) {
        Ok(()) => true,
        Err(Error::Refused {
            reason: "PERMISSION_DENIED",
            ..
        }) => false,
        Err(other) => panic!("{other:?}"),
    };
    assert!(permits(5, Some(draft(SOURCE, "New.md", GUEST))));
    assert!(permits(3, None));
    assert!(!permits(5, Some(draft(SOURCE, "New.md", ""))));
    assert!(!permits(5, Some(draft("work", "New.md", GUEST))));
    assert!(!permits(2, Some(draft(SOURCE, "Secret.md", GUEST))));
    assert!(!permits(2, None));
}
