//! Tests of the kernel's core on in-memory tables, and the helpers that they share.

mod apply;
mod imports;
mod query;
mod resolve;
mod scope;
mod walks;

use std::collections::BTreeSet;

use crate::graph::edges::verb_name;
use crate::storage::footprints::LinkAt;
use crate::storage::in_memory::InMemory;
use crate::{Adjacency, Draft, Follow, Id, Put, Rules, Selection, Tables, Walk, apply, proto};

const SOURCE: &str = "main";

/// (from, verb, to)
type Edges = BTreeSet<(Id, String, Id)>;

/// A seeded linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.0 >> 33) as u32 % bound
    }
}

fn rules(source: &str) -> Rules {
    Rules {
        source: source.into(),
        default_verb: "links_to".into(),
        ..Rules::default()
    }
}

fn draft(source: &str, path: &str, text: &str) -> Draft {
    Draft::new(&rules(source), path, text.to_owned().into(), 0).unwrap()
}

/// Tables with a revision counter. Each write is one revision, and returns the links it broke.
#[derive(Default)]
struct Store {
    tables: InMemory,
    revision: u64,
}

impl Store {
    /// Stores (path, text) pairs under the ids from 1 on.
    fn of(notes: &[(&str, &str)]) -> Self {
        let mut store = Self::default();
        for (id, (path, text)) in (1..).zip(notes) {
            store.put(id, path, text);
        }
        store
    }

    fn put(&mut self, id: Id, path: &str, text: &str) -> Vec<LinkAt> {
        self.write(&[(id, draft(SOURCE, path, text))], &[])
    }

    fn write(&mut self, drafts: &[(Id, Draft)], deletes: &[Id]) -> Vec<LinkAt> {
        self.revision += 1;
        let puts: Vec<_> = drafts
            .iter()
            .map(|(id, draft)| Put {
                id: *id,
                draft,
                is_new: false,
            })
            .collect();
        apply(&mut self.tables, self.revision, &puts, deletes).unwrap()
    }
}

/// The edges at the ids up to `last`. It asserts that both directions list the same ones.
fn edges(tables: &dyn Tables, last: Id, as_of: Option<u64>) -> Edges {
    let [outward, inward] = [Follow::outward_only(), Follow::inward_only()].map(|follow| {
        let (mut adjacency, mut found) = (Adjacency::new(tables, follow, as_of), Edges::new());
        for id in 1..=last {
            let listed = adjacency.each(id, |_, edge| {
                found.insert((edge.from, verb_name(tables, edge.verb)?.into(), edge.to));
                Ok(true)
            });
            assert!(listed.unwrap());
        }
        found
    });
    assert_eq!(outward, inward);
    outward
}

fn selection(types: &[&str], filter: proto::NoteFilter) -> Selection {
    let types = types.iter().map(|&name| name.into()).collect();
    Selection {
        sources: vec![(SOURCE.into(), types)],
        filter,
        ..Selection::default()
    }
}

/// A walk with no cap on its size.
fn walk(start: Id, depth: u32, follow: Follow) -> Walk<'static> {
    Walk {
        starts: vec![start],
        depth,
        follow,
        types: None,
        max_nodes: usize::MAX,
        max_edges: usize::MAX,
        as_of: None,
        memory: None,
    }
}
