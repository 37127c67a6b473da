//! Edges, walks and shortest paths against a plain breadth-first search.

use std::collections::BTreeMap;

use prost::Message;

use super::*;
use crate::shortest_path;

const NOTES: u32 = 30;

fn random_graph(seed: u64) -> (Store, Edges) {
    let (mut random, mut store, mut edges) = (Random(seed), Store::default(), Edges::new());
    for id in 1..=NOTES {
        let mut text = String::new();
        for _ in 0..random.below(4) {
            let (verb, to) = (
                ["cites", "part_of"][random.below(2) as usize],
                1 + random.below(NOTES),
            );
            text += &format!("- {verb} [[n{to}]]\n");
            edges.insert((id, verb.into(), to));
        }
        store.put(id, &format!("n{id}.md"), &text);
    }
    (store, edges)
}

/// Ways to follow edges, each with the (from, to) steps that it allows.
fn ways(edges: &Edges) -> [(Follow, Vec<(Id, Id)>); 4] {
    let along: Vec<_> = edges.iter().map(|e| (e.0, e.2)).collect();
    let against: Vec<_> = edges.iter().map(|e| (e.2, e.0)).collect();
    let part_of = Follow {
        outward: Some(vec!["Part Of".into()]),
        inward: Some(Vec::new()),
    };
    [
        (Follow::default(), [&along[..], &against].concat()),
        (Follow::outward_only(), along),
        (Follow::inward_only(), against),
        (
            part_of,
            edges
                .iter()
                .filter(|e| e.1 == "part_of")
                .map(|e| (e.0, e.2))
                .collect(),
        ),
    ]
}

fn distances(steps: &[(Id, Id)], start: Id) -> BTreeMap<Id, u32> {
    let mut found = BTreeMap::from([(start, 0)]);
    for depth in 0..NOTES {
        for (from, to) in steps {
            if found.get(from) == Some(&depth) {
                found.entry(*to).or_insert(depth + 1);
            }
        }
    }
    found
}

#[test]
fn walks_and_paths_agree_with_a_plain_search() {
    for seed in 0..4 {
        let (store, edges) = random_graph(seed);
        for (follow, steps) in ways(&edges) {
            for start in (1..=NOTES).step_by(5) {
                let wanted = distances(&steps, start);
                let mut reached = walk(start, 3, follow.clone()).reach(&store.tables).unwrap();
                assert!(reached.is_sorted_by_key(|id| wanted[id]));
                reached.sort_unstable();
                let near = wanted.keys().filter(|id| (1..=3).contains(&wanted[id]));
                assert!(reached.iter().eq(near), "seed {seed}, from {start}");
                for end in 1..=NOTES {
                    let path =
                        shortest_path(&store.tables, (start, end), follow.clone(), NOTES, None)
                            .unwrap();
                    assert_eq!(
                        path.found.then_some(path.edges.len() as u32),
                        wanted.get(&end).copied()
                    );
                    let ids: Vec<Id> = path
                        .nodes
                        .iter()
                        .map(|node| node.id[3..].parse().unwrap())
                        .collect();
                    assert!(
                        ids.windows(2)
                            .all(|pair| steps.contains(&(pair[0], pair[1])))
                    );
                }
            }
        }
    }
}

#[test]
fn a_capped_walk_says_that_it_is_truncated() {
    let store = Store::of(&[("A.md", "[[B]] [[C]] [[Gone]]"), ("B.md", ""), ("C.md", "")]);
    let traverse = |max_nodes| {
        let capped = Walk {
            max_nodes,
            ..walk(1, 2, Follow::default())
        };
        let reply =
            proto::TraverseResponse::decode(&capped.traverse(&store.tables).unwrap()[..]).unwrap();
        (
            reply.nodes.len(),
            reply.edges.len(),
            reply.unresolved.len(),
            reply.truncated,
        )
    };
    assert_eq!(traverse(2), (2, 2, 1, false));
    assert_eq!(traverse(1), (1, 1, 1, true));
}

#[test]
fn an_edge_lasts_until_its_last_link_goes() {
    let mut store = Store::of(&[("B.md", ""), ("A.md", "[[B]] and [[b]]")]);
    store.put(2, "A.md", "[[B]]");
    store.put(2, "A.md", "");
    store.put(2, "A.md", "[[B]]");
    let counts = [1, 2, 3, 4, 5].map(|at| edges(&store.tables, 2, Some(at)).len());
    assert_eq!(counts, [0, 1, 1, 0, 1]);
}
