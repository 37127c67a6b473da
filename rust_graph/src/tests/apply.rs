//! `apply` against an independent model, and against a rebuild.

use std::collections::BTreeMap;

use super::*;
use crate::{Rederivation, Table, compare, unresolved, verify_index};

const NOTES: u32 = 12;

/// A note as the model knows it. Its file is `f{folder}/n{id}.md`.
struct Note {
    folder: u32,
    title: String,
    /// (verb, name)
    links: Vec<(&'static str, String)>,
}

type Model = BTreeMap<Id, Note>;

impl Note {
    /// Titles are few, so that they collide.
    fn random(random: &mut Random) -> Self {
        let link = |random: &mut Random| match random.below(3) {
            0 => ("cites", format!("n{}", 1 + random.below(NOTES))),
            1 => ("cites", format!("T{}", random.below(6))),
            _ => ("owns", format!("T{}", random.below(6))),
        };
        Self {
            folder: random.below(3),
            title: format!("T{}", random.below(6)),
            links: (0..random.below(5)).map(|_| link(random)).collect(),
        }
    }

    fn draft(&self, id: Id) -> Draft {
        let mut text = format!("---\ntitle: {}\n---\n", self.title);
        text.extend(
            self.links
                .iter()
                .map(|(verb, name)| format!("- {verb} [[{name}]]\n")),
        );
        draft(SOURCE, &format!("f{}/n{id}.md", self.folder), &text)
    }
}

/// The edges and the number of unresolved links. A link binds to the only note of its name, or
/// else to the only one in the linker's folder, unless that is the linker itself.
fn expected(model: &Model) -> (Edges, usize) {
    let (mut edges, mut unresolved) = (Edges::new(), 0);
    for (&from, note) in model {
        for (verb, name) in &note.links {
            let named =
                |(id, other): &(&Id, &Note)| other.title == *name || format!("n{id}") == *name;
            let mut fits: Vec<_> = model.iter().filter(named).collect();
            if fits.len() > 1 {
                fits.retain(|(_, other)| other.folder == note.folder);
                fits = Vec::from_iter(
                    fits.iter()
                        .copied()
                        .filter(|own| fits.len() > 1 || *own.0 != from),
                );
            }
            match fits[..] {
                [(&to, _)] => _ = edges.insert((from, verb.to_string(), to)),
                _ => unresolved += 1,
            }
        }
    }
    (edges, unresolved)
}

/// Makes random revisions that write, move and delete notes, and calls `check` after each.
fn run(seed: u64, mut check: impl FnMut(&Store, &Model)) -> (Store, Model) {
    let (mut random, mut store, mut model) = (Random(seed), Store::default(), Model::new());
    for _ in 0..40 {
        let ids: BTreeSet<_> = (0..=random.below(3))
            .map(|_| 1 + random.below(NOTES))
            .collect();
        let (mut drafts, mut deletes) = (Vec::new(), Vec::new());
        for id in ids {
            if model.remove(&id).is_some() && random.below(3) == 0 {
                deletes.push(id);
            } else {
                let note = Note::random(&mut random);
                drafts.push((id, note.draft(id)));
                model.insert(id, note);
            }
        }
        store.write(&drafts, &deletes);
        check(&store, &model);
    }
    (store, model)
}

/// Empty tables that number verbs as `tables` do, which `compare` needs.
fn with_verbs_of(tables: &InMemory) -> InMemory {
    let mut fresh = InMemory::default();
    fresh.0[Table::Verbs as usize] = tables.0[Table::Verbs as usize].clone();
    fresh
}

#[test]
fn edges_agree_with_a_model_now_and_at_every_past_revision() {
    for seed in 0..8 {
        let mut history = Vec::new();
        let (store, _) = run(seed, |store, model| {
            let (links, _) = unresolved(&store.tables, SOURCE, false, (0, 0), 1000).unwrap();
            let wanted = expected(model);
            assert_eq!(
                (edges(&store.tables, NOTES, None), links.len()),
                wanted,
                "seed {seed}"
            );
            history.push(wanted.0);
        });
        assert!(history.iter().any(|edges| edges.len() > 5));
        for (revision, wanted) in (1..).zip(history) {
            assert_eq!(
                edges(&store.tables, NOTES, Some(revision)),
                wanted,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn incremental_tables_equal_a_rebuild() {
    let ids = Vec::from_iter(1..=NOTES);
    for seed in 0..8 {
        run(seed, |store, _| {
            let all = Rederivation {
                ids: &ids,
                rules: &[&rules(SOURCE)],
                gone: &[],
                salvage: false,
            };
            let mut rebuilt = with_verbs_of(&store.tables);
            all.run(&mut rebuilt, Some(&store.tables), store.revision)
                .unwrap();
            assert_eq!(
                compare(&store.tables, &rebuilt).unwrap().0,
                [""; 0],
                "seed {seed}"
            );
            verify_index(&store.tables, store.revision).unwrap();
        });
    }
}

#[test]
fn notes_one_at_a_time_in_any_order_equal_one_batch() {
    for seed in 0..8 {
        let (store, model) = run(seed, |_, _| {});
        let drafts: Vec<_> = model
            .iter()
            .map(|(&id, note)| (id, note.draft(id)))
            .collect();
        let mut puts: Vec<_> = drafts
            .iter()
            .map(|(id, draft)| Put {
                id: *id,
                draft,
                is_new: false,
            })
            .collect();
        let mut at_once = with_verbs_of(&store.tables);
        apply(&mut at_once, 1, &puts, &[]).unwrap();
        let mut random = Random(seed);
        for _ in 0..4 {
            puts.sort_by_cached_key(|_| random.below(1000));
            let mut singly = with_verbs_of(&store.tables);
            for put in puts.chunks(1) {
                apply(&mut singly, 1, put, &[]).unwrap();
            }
            assert_eq!(
                compare(&singly, &at_once).unwrap().0,
                [""; 0],
                "seed {seed}"
            );
        }
    }
}

#[test]
fn compare_reports_a_lost_index() {
    let store = Store::of(&[("A.md", "[[B]]"), ("B.md", "")]);
    let mut damaged = store.tables.clone();
    damaged.0[Table::EdgesIn as usize].clear();
    let (problems, _) = compare(&damaged, &store.tables).unwrap();
    assert_eq!(problems, ["edges_in: a record of id:2 is missing"]);
}

#[test]
fn a_deletion_reports_the_links_that_it_breaks() {
    let mut store = Store::of(&[("A.md", "[[C]] and [[B]]"), ("B.md", ""), ("C.md", "")]);
    assert_eq!(store.write(&[], &[2]), [(1, 1)]);
    assert_eq!(store.put(4, "B.md", ""), []);
}

#[test]
fn a_batch_that_is_bound_and_merged_across_cores_equals_small_writes() {
    const NOTES: u32 = 6_000;
    let mut random = Random(5);
    let mut note = |id: Id| {
        // Some names are missing, some are shared, and some links name their subject.
        let mut link = || format!("[[N{}]]", random.below(NOTES + 500));
        let (one, two, three, subject) = (link(), link(), link(), link());
        let text = format!("{one} {two}\n- knows {three} {{subject={subject}}}\n");
        let path = format!("f{}/N{}.md", id % 7, id % (NOTES - 300));
        (id, draft(SOURCE, &path, &text))
    };
    let (first, second): (Vec<_>, Vec<_>) = (1..=NOTES).map(&mut note).partition(|n| n.0 % 2 == 0);
    let (mut large, mut small) = (Store::default(), Store::default());
    for drafts in [first, second] {
        large.write(&drafts, &[]);
        drafts
            .chunks(50)
            .for_each(|some| _ = small.write(some, &[]));
    }
    let found = edges(&large.tables, NOTES, None);
    assert!(found.len() > 2 * NOTES as usize);
    assert_eq!(found, edges(&small.tables, NOTES, None));
}
