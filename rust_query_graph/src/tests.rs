//! Seeded random statements give the same rows on a packed graph, with its overlay, as on the
//! engine's plain graph in memory.

use std::collections::BTreeSet;

use notelith_graph::{BoundLink, BoundNote, Head, Id, Rules, SourceRules};
use notelith_parser::{Text, parse};
use notelith_query::{Graph, MemoryGraph, Options, Statement, Value};

use crate::base::{Base, Directory};
use crate::numbering::Numbering;
use crate::record::BUILT_IN;
use crate::sketch::Sketch;
use crate::{NoteGraph, PackNames, PackedGraph, Schemas, Source};

const NOTES: Id = 40;
const VERBS: [&str; 2] = ["likes", "fears"];
/// As YAML and as literals of the language, they are the same values.
const VALUES: [&str; 10] = [
    "1",
    "2",
    "2.0",
    "2.5",
    "'a'",
    "'ab'",
    "true",
    "[1, 'a', 1]",
    "[]",
    "null",
];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn among<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn id(&mut self) -> Id {
        1 + self.below(NOTES as usize) as Id
    }
}

struct Model {
    label: &'static str,
    value: &'static str,
    links: Vec<(&'static str, Id)>,
}

fn model(random: &mut Random) -> Model {
    Model {
        label: random.among(&["cat", "dog"]),
        value: random.among(&VALUES),
        links: (0..random.below(5))
            .map(|_| (random.among(&VERBS), random.id()))
            .collect(),
    }
}

fn sketch(id: Id, model: &Model) -> Sketch {
    let lines = model
        .links
        .iter()
        .map(|(verb, to)| format!("- {verb} [[n{to}]]\n"));
    let value = model.value.replace("null", "");
    let data = format!(
        "---\nn: {id}\nv: {value}\n---\n{}",
        String::from_iter(lines)
    );
    let (text, mut head) = (Text::decode(data.as_bytes()).unwrap(), Head::default());
    head.label.note_type = model.label;
    let link = |&(verb, to): &(&str, Id)| BoundLink {
        target: Some(to),
        ends: Some((id, to)),
        verb: verb.into(),
        inferred: false,
    };
    let bound = BoundNote {
        id,
        source: 0,
        head,
        note: parse("a.md", &text, &Default::default()).unwrap(),
        text,
        links: model.links.iter().map(link).collect(),
        subjects: Vec::new(),
        claim_times: Vec::new(),
    };
    let (rules, schemas) = (&Rules::default(), &Schemas::default());
    let reading = SourceRules {
        rules,
        ontology: None,
    };
    Sketch::new(&bound, &Source { reading, schemas })
}

fn rows(graph: &dyn Graph, text: &str) -> Vec<Vec<Value<'static>>> {
    let (statement, mut rows) = (Statement::parse(text).unwrap(), Vec::new());
    let outcome = statement.run(graph, &Options::default(), |row, _| {
        rows.push(row.iter().map(Value::detached).collect());
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{text}: {error}"));
    rows
}

fn in_memory(models: &[Model]) -> MemoryGraph {
    let mut graph = MemoryGraph::default();
    for (id, model) in (1..).zip(models) {
        let value = rows(&graph, &format!("RETURN {}", model.value))
            .remove(0)
            .remove(0);
        graph.add_node(
            vec![model.label.into()],
            vec![("n".into(), Value::Int(id)), ("v".into(), value)],
        );
    }
    for (from, model) in (0..).zip(models) {
        for (verb, to) in BTreeSet::from_iter(&model.links) {
            graph.add_relationship((from, verb, to - 1), Vec::new());
        }
    }
    graph
}

fn statement(random: &mut Random) -> String {
    let hop =
        |random: &mut Random| random.among(&["-->", "<-[:likes]-", "-[:fears]-", "-[*1..2]->"]);
    let (label, first, second) = (
        random.among(&["", ":cat", ":!cat"]),
        hop(random),
        hop(random),
    );
    let shape = random
        .among(&["(b)", "(b)>(c)", "(b)>(c)--(a)"])
        .replace('>', second);
    let (value, other) = (random.among(&VALUES), random.among(&VALUES));
    let condition = [
        format!(
            "a.v {} {value}",
            random.among(&["=", "<", ">=", "STARTS WITH"])
        ),
        format!("b.v IN [{value}, {other}]"),
        format!("{value} IN a.v"),
        format!("a.n > {} AND a.n <= {}", random.id(), random.id()),
        "a.v = b.v".into(),
        "b.v IS NOT NULL".into(),
        "true".into(),
    ];
    let returned = random.among(&[
        "a.n, b.n ORDER BY a.n, b.n",
        "a.v, count(*) ORDER BY a.v",
        "a.v, b.n ORDER BY a.v DESC, b.n LIMIT 9",
        "b.v ORDER BY b.v LIMIT 9",
    ]);
    let condition = &condition[random.below(condition.len())];
    format!("MATCH (a{label}){first}{shape} WHERE {condition} RETURN {returned}")
}

#[test]
fn a_packed_graph_answers_as_the_plain_one_does() {
    let mut answered = 0;
    for seed in 0..40 {
        let random = &mut Random(seed);
        let mut models = Vec::from_iter((0..NOTES).map(|_| model(random)));
        let (mut keys, mut verbs) = (Numbering::from_iter(BUILT_IN), Numbering::default());
        let record =
            |(id, own)| sketch(id, own).finish(|key| keys.number(key), |verb| verbs.number(verb));
        let records = Vec::from_iter((1..).zip(&models).map(record));
        let (keys, verbs) = (keys.names, verbs.names);
        let directory = Directory {
            keys,
            verbs,
            ..Directory::default()
        };
        let mut packed = PackedGraph::new(Base::pack(&records, directory).unwrap());
        for _ in 0..seed {
            let (id, new) = (random.id(), model(random));
            packed.replace(id, Some(sketch(id, &new)));
            models[id as usize - 1] = new;
        }
        let (names, plain) = (PackNames::default(), in_memory(&models));
        for text in (0..50).map(|_| statement(random)) {
            let found = rows(&NoteGraph::new(&packed, vec![&names]), &text);
            assert_eq!(found, rows(&plain, &text), "{seed}: {text}");
            answered += usize::from(!found.is_empty());
        }
    }
    assert!(answered > 1000, "only {answered} statements had rows");
}
