//! The procedures that know of notes: an inventory of the graph, and those that search.

use std::collections::BTreeMap;
use std::rc::Rc;

use notelith_graph::Id;
use notelith_query::{
    Context, Direction, Error, Graph, NodeSet, Procedure, Result, Types, Value, Vocabulary, order,
    suggestion,
};

use crate::record::{BUILT_IN, TAGS};
use crate::view::NoteGraph;

/// What is asked of the search index.
pub enum Inquiry<'a> {
    /// The notes that fit a text.
    Text(&'a str),
    /// The notes that are like one.
    Like(Id),
    /// The notes whose text has one's title or an alias, with that line for a snippet.
    Mentions(Id),
}

/// A note that the search index found.
pub struct Found {
    pub id: Id,
    pub score: f64,
    pub snippet: String,
    pub line: u32,
}

/// The host's search. It is given the most notes to find, or 0 for its default.
pub type Search<'g> = &'g dyn Fn(Inquiry, i64) -> Result<Vec<Found>>;

/// Rows that begin with a name and a count, the highest count first.
fn by_count<'g>(
    rows: impl IntoIterator<Item = (&'g str, usize, Vec<Value<'g>>)>,
) -> Vec<Value<'g>> {
    let mut rows = Vec::from_iter(rows.into_iter().filter(|row| row.1 > 0));
    rows.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    let cells = |(name, count, rest): (&'g str, usize, Vec<Value<'g>>)| {
        [Value::text(name), Value::Int(count as i64)]
            .into_iter()
            .chain(rest)
    };
    rows.into_iter().flat_map(cells).collect()
}

/// The notes of a label, or all if it is null.
fn chosen(graph: &NoteGraph, label: &Value) -> Result<NodeSet> {
    let Some(label) = label.as_str() else {
        return Ok(graph.nodes().clone());
    };
    graph.labelled(label).ok_or_else(|| {
        let hint = suggestion(label, graph.names(Vocabulary::Labels));
        Error::argument(format!("no node has the label `{label}`{hint}"))
    })
}

fn verbs<'g>(graph: &'g NoteGraph, context: &Context, nodes: &NodeSet) -> Result<Vec<Value<'g>>> {
    let mut found = BTreeMap::<&str, (usize, [Vec<Value>; 2])>::new();
    for node in nodes.iter() {
        for hop in graph.hops(node, Direction::Out) {
            let (count, ends) = found.entry(graph.verb_name(hop.verb)).or_default();
            context.budget.spend(4 + ends[0].len() + ends[1].len())?;
            *count += 1;
            for (types, end) in ends.iter_mut().zip([node, hop.node]) {
                for label in graph.labels(end).into_iter().map(Value::text) {
                    types.extend(Some(label).filter(|own| !types.contains(own)));
                }
            }
        }
    }
    let sorted = |mut types: Vec<Value<'g>>| {
        types.sort_by(order);
        Value::list(types)
    };
    Ok(by_count(found.into_iter().map(|(name, own)| {
        (name, own.0, own.1.map(sorted).into())
    })))
}

fn fields<'g>(graph: &'g NoteGraph, context: &Context, nodes: &NodeSet) -> Result<Vec<Value<'g>>> {
    let mut rows = Vec::new();
    for (key, name) in graph.keys().filter(|key| !BUILT_IN.contains(&key.1)) {
        let (holders, mut types) = (graph.holders(key).intersection(nodes), Types::NULL);
        context.budget.spend(holders.bound() / 256)?;
        for value in holders.iter().map(|node| graph.property(node, key)) {
            context.budget.spend_on(&value)?;
            types = types.or(Types::of(&value));
        }
        let example = holders.iter().next().map(|node| graph.property(node, key));
        let rest = vec![
            types.names().map(Value::text).collect(),
            example.unwrap_or_default(),
        ];
        rows.push((name, holders.len(), rest));
    }
    Ok(by_count(rows))
}

/// The standard procedures, and those of notes.
pub fn all<'g, 'a: 'g>(graph: &'g NoteGraph<'a>, search: Search<'g>) -> Vec<Rc<Procedure<'g>>> {
    let (label, count) = ([("label?", Types::TEXT)], ("count", Types::INT));
    let counted =
        |counts: BTreeMap<&'a str, usize>| by_count(counts.into_iter().map(|c| (c.0, c.1, vec![])));
    let columns = [
        ("node", Types::NODE),
        ("score", Types::FLOAT),
        ("snippet", Types::TEXT),
        ("line", Types::INT),
    ];
    // The index may know of a note that is newer than the graph.
    let rows = move |found: Vec<Found>| {
        let found = found
            .into_iter()
            .filter(|hit| graph.nodes().contains(hit.id));
        let cells = |hit: Found| {
            [
                Value::Node(hit.id),
                Value::Float(hit.score),
                Value::text(hit.snippet),
                Value::Int(hit.line.into()),
            ]
        };
        Vec::from_iter(found.flat_map(cells))
    };
    let searching = |name, first: (&str, Types)| {
        Procedure::new(
            name,
            &[first, ("limit?", Types::INT)],
            &columns,
            move |_, args| {
                let inquiry = match &args[0] {
                    Value::Text(text) => Inquiry::Text(text),
                    Value::Node(id) => Inquiry::Like(*id),
                    _ => return Ok(Vec::new()),
                };
                search(inquiry, args[1].as_int().unwrap_or(0)).map(rows)
            },
        )
    };
    let note = ("note", Types::NODE);
    let mut all = Procedure::standard();
    all.extend([
        searching("notes.search", ("text", Types::TEXT)),
        searching("notes.similar", note),
        Procedure::new(
            "notes.unlinkedMentions",
            &[note],
            &columns,
            move |_, args| {
                let Value::Node(id) = args[0] else {
                    return Ok(Vec::new());
                };
                let linkers: NodeSet = graph
                    .hops(id, Direction::In)
                    .iter()
                    .map(|hop| hop.node)
                    .collect();
                let mut found = search(Inquiry::Mentions(id), 0)?;
                found.retain(|hit| !linkers.contains(hit.id));
                Ok(rows(found))
            },
        ),
        Procedure::new(
            "notes.labels",
            &[],
            &[("label", Types::TEXT), count],
            move |_, _| Ok(counted(graph.types())),
        ),
        Procedure::new(
            "notes.tags",
            &[],
            &[("tag", Types::TEXT), count],
            move |_, _| Ok(counted(graph.texts(TAGS))),
        ),
        Procedure::new(
            "notes.verbs",
            &label,
            &[
                ("verb", Types::TEXT),
                count,
                ("fromTypes", Types::LIST),
                ("toTypes", Types::LIST),
            ],
            move |context, args| verbs(graph, context, &chosen(graph, &args[0])?),
        ),
        Procedure::new(
            "notes.fields",
            &label,
            &[
                ("field", Types::TEXT),
                count,
                ("types", Types::LIST),
                ("example", Types::ANY),
            ],
            move |context, args| fields(graph, context, &chosen(graph, &args[0])?),
        ),
    ]);
    all
}
