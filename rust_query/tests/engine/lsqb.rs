//! LSQB's nine counting queries on its example graph, against its published results.

use std::collections::HashMap;
use std::fs;

use notelith_query::MemoryGraph;

use crate::fixtures::{ask, public_data};

#[test]
fn the_example_gives_the_published_counts() {
    let Some(root) = public_data("lsqb") else {
        return;
    };
    let files = fs::read_dir(root.join("data/social-network-sfexample-projected-fk")).unwrap();
    let mut files = Vec::from_iter(files.map(|entry| entry.unwrap().path()));
    files.sort_by_key(|path| path.file_stem().unwrap().to_str().unwrap().contains('_'));
    let (mut graph, mut nodes) = (MemoryGraph::default(), HashMap::new());
    for path in &files {
        let name = Vec::from_iter(path.file_stem().unwrap().to_str().unwrap().split('_'));
        for line in fs::read_to_string(path).unwrap().lines().skip(1) {
            if let ([from, verb, to], Some((a, b))) = (&name[..], line.split_once('|')) {
                let hump = |c: char| c.is_uppercase().then_some('_').into_iter().chain([c]);
                let verb = String::from_iter(verb.chars().flat_map(hump)).to_uppercase();
                let ends = (
                    nodes[&(*from, a.to_owned())],
                    &*verb,
                    nodes[&(*to, b.to_owned())],
                );
                graph.add_relationship(ends, Vec::new());
            } else {
                let message = ["Post", "Comment"].contains(&name[0]).then_some("Message");
                let labels = message.into_iter().chain([name[0]]).map(String::from);
                nodes.insert(
                    (name[0], line.to_owned()),
                    graph.add_node(labels.collect(), Vec::new()),
                );
            }
        }
    }
    let expected = fs::read_to_string(root.join("expected-output/expected-output.csv")).unwrap();
    let expected = Vec::from_iter(expected.lines().filter(|line| line.contains("\texample\t")));
    assert_eq!(expected.len(), 9);
    for (at, line) in expected.iter().enumerate() {
        let query = fs::read_to_string(root.join(format!("cypher/q{}.cypher", at + 1))).unwrap();
        assert_eq!(
            ask(&graph, &query),
            line.rsplit('\t').next().unwrap(),
            "{query}"
        );
    }
}
