//! The tiers and tie-breaks of name resolution.

use super::*;
use crate::look_up;

fn find(store: &Store, name: &str, from: &str) -> Vec<Id> {
    look_up(&store.tables, SOURCE, name, from).unwrap()
}

#[test]
fn each_tier_wins_over_all_later_ones() {
    let mut store = Store::of(&[
        ("x/Plan.md", ""),
        ("title.md", "---\ntitle: x/Plan\n---\n"),
        ("permalink.md", "---\npermalink: x/Plan\n---\n"),
        ("alias.md", "---\naliases: [x/Plan]\n---\n"),
        ("deep/x/Plan.md", ""),
        ("X/PLAN.md", ""),
        ("folded-title.md", "---\ntitle: X/plan\n---\n"),
        ("folded-alias.md", "---\naliases: [X/plan]\n---\n"),
        ("slug.md", "---\ntitle: x/Plan!\n---\n"),
    ]);
    for id in 1..=9 {
        assert_eq!(find(&store, "x/Plan", "from.md"), [id]);
        store.write(&[], &[id]);
    }
    assert_eq!(find(&store, "x/Plan", "from.md"), []);
}

#[test]
fn the_nearest_folder_breaks_a_tie() {
    let store = Store::of(&[("a/Plan.md", ""), ("b/c/Plan.md", ""), ("b/d/Plan.md", "")]);
    assert_eq!(find(&store, "Plan", "a/deep/from.md"), [1]);
    assert_eq!(find(&store, "Plan", "b/d/from.md"), [3]);
    assert_eq!(find(&store, "Plan", "b/from.md"), [2, 3]);
    assert_eq!(find(&store, "Plan", "from.md"), [1, 2, 3]);
}

#[test]
fn a_relative_path_starts_at_the_linker_and_stays_in_the_source() {
    let store = Store::of(&[("a/Plan.md", ""), ("Plan.md", "")]);
    assert_eq!(find(&store, "./Plan", "a/from.md"), [1]);
    assert_eq!(find(&store, "../Plan", "a/from.md"), [2]);
    assert_eq!(find(&store, "../../Plan", "a/from.md"), []);
}

#[test]
fn signs_tell_names_apart() {
    let store = Store::of(&[("C++.md", ""), ("C#.md", "")]);
    assert_eq!(find(&store, "c++", "from.md"), [1]);
    assert_eq!(find(&store, "c#", "from.md"), [2]);
    assert_eq!(find(&store, "C", "from.md"), []);
}

#[test]
fn another_source_must_be_named() {
    let mut store = Store::default();
    store.write(&[(1, draft("work", "Plan.md", ""))], &[]);
    assert_eq!(find(&store, "Plan", "from.md"), []);
    for name in ["work::Plan", "work:Plan", "memory://work/plan"] {
        assert_eq!(find(&store, name, "from.md"), [1], "{name}");
    }
}
