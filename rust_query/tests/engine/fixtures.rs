//! Builds graphs from CREATE statements, and shows results in the TCK's notation.

use std::collections::BTreeMap;
use std::path::PathBuf;

use notelith_query::{Error, Graph, MemoryGraph, Options, Outcome, Statement, Value};
use open_cypher::ast::{
    ClauseKind, Expr, LabelExpression, PathFactorKind, Pattern, QueryKind, RelationshipDirection,
    StatementKind,
};

pub type Row = BTreeMap<String, Value<'static>>;
pub type Table = (Outcome, Vec<Vec<Value<'static>>>);

/// A folder of public test data, under `NOTELITH_TEST_DATA` or `../shared/data`.
pub fn public_data(name: &str) -> Option<PathBuf> {
    let beside = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    let folder = std::env::var_os("NOTELITH_TEST_DATA")
        .map_or(beside, PathBuf::from)
        .join(name);
    if !folder.is_dir() {
        eprintln!("skipped: there is no {}", folder.display());
    }
    folder.is_dir().then_some(folder)
}

pub fn run_with<'g>(
    graph: &'g dyn Graph,
    text: &str,
    options: &Options<'g>,
) -> Result<Table, Error> {
    let mut rows = Vec::new();
    let outcome = Statement::parse(text)?.run(graph, options, |row, _| {
        rows.push(row.iter().map(Value::detached).collect());
        Ok(())
    })?;
    Ok((outcome, rows))
}

pub fn run(graph: &dyn Graph, text: &str) -> Result<Table, Error> {
    run_with(graph, text, &Options::default())
}

/// The rows, with ` | ` between cells and `; ` between rows.
pub fn ask(graph: &dyn Graph, text: &str) -> String {
    let (_, rows) = run(graph, text).unwrap_or_else(|error| panic!("{text}: {error}"));
    let row =
        |row: &Vec<Value>| Vec::from_iter(row.iter().map(|v| shown(graph, v, false))).join(" | ");
    Vec::from_iter(rows.iter().map(row)).join("; ")
}

/// A value in the TCK's notation. With `as_bags`, lists are sorted.
pub fn shown(graph: &dyn Graph, value: &Value, as_bags: bool) -> String {
    let show = |value: &Value| shown(graph, value, as_bags);
    let map = |pairs: Vec<(&str, Value)>| match pairs.is_empty() {
        true => String::new(),
        false => show(&Value::map(
            pairs.into_iter().map(|p| (p.0.to_owned(), p.1.detached())),
        )),
    };
    match value {
        Value::Null | Value::Bool(_) | Value::Int(_) => value.to_string(),
        Value::Float(number) => Value::Float(number + 0.0).to_string(),
        Value::List(items) => {
            let mut items = Vec::from_iter(items.iter().map(show));
            if as_bags {
                items.sort();
            }
            format!("[{}]", items.join(", "))
        }
        Value::Map(entries) => {
            let entries = entries.iter().map(|e| format!("{}: {}", &*e.0, show(&e.1)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
        Value::Node(node) => {
            let mut labels = graph.labels(*node);
            labels.sort_unstable();
            let labels = String::from_iter(labels.iter().map(|label| format!(":{label}")));
            format!("({labels}{})", map(graph.properties(*node)))
        }
        Value::Rel(rel) => {
            let verb = graph.verb_name(graph.relationship(*rel).verb);
            format!("[:{verb}{}]", map(graph.relationship_properties(*rel)))
        }
        Value::Path(path) => {
            let mut text = show(&Value::Node(path.nodes[0]));
            for (ends, &rel) in path.nodes.windows(2).zip(&path.rels) {
                let (rel_text, node) = (show(&Value::Rel(rel)), show(&Value::Node(ends[1])));
                text += &match graph.relationship(rel).from == ends[0] {
                    true => format!("-{rel_text}->{node}"),
                    false => format!("<-{rel_text}-{node}"),
                };
            }
            format!("<{text}>")
        }
        _ => format!("'{value}'"),
    }
}

/// The rows that `tail` returns when it follows `rows`.
fn continued(graph: &MemoryGraph, rows: &[Row], tail: &str) -> Vec<Row> {
    let names = rows.first().into_iter().flat_map(Row::keys);
    let names = String::from_iter(names.map(|name| format!(", _.`{name}` AS `{name}`")));
    let options = Options {
        parameters: vec![(
            "rows".into(),
            rows.iter().cloned().map(Value::map).collect(),
        )],
        ..Options::default()
    };
    let text = format!("UNWIND $rows AS _ WITH 0 AS __{names} {tail}");
    let (outcome, rows) =
        run_with(graph, &text, &options).unwrap_or_else(|e| panic!("{text}: {e}"));
    let row = |values: Vec<Value<'static>>| outcome.columns.iter().cloned().zip(values);
    rows.into_iter()
        .map(|values| row(values).filter(|c| c.0 != "__").collect())
        .collect()
}

fn create(graph: &mut MemoryGraph, text: &str, pattern: &Pattern, row: &mut Row) {
    let properties = |graph: &MemoryGraph, row: &Row, map: &Option<Box<Expr>>| {
        let Some(map) = map else { return Vec::new() };
        let source = &text[map.span.range()];
        let mut used = row.clone();
        used.retain(|name, _| source.contains(name));
        let value = &continued(graph, &[used], &format!("RETURN {source} AS map"))[0]["map"];
        Vec::from_iter(
            value
                .entries()
                .iter()
                .map(|e| (e.0.to_string(), e.1.clone())),
        )
    };
    let names = |labels: &Option<LabelExpression>| {
        let source = labels
            .as_ref()
            .map_or("", |labels| &text[labels.span.range()]);
        let names = source.split(':').map(|name| name.trim_matches([' ', '`']));
        Vec::from_iter(names.filter(|name| !name.is_empty()).map(String::from))
    };
    for part in &pattern.parts {
        let (mut left, mut waiting) = (0, None);
        for factor in &part.kind.path.kind.factors {
            let node = match &factor.kind {
                PathFactorKind::Node(node) => node,
                PathFactorKind::Relationship(rel) => {
                    waiting = Some(rel);
                    continue;
                }
                other => panic!("cannot create {other:?}"),
            };
            let name = node.variable.as_ref().map(|name| name.kind.text.clone());
            let right = match name.as_ref().and_then(|name| row.get(name)) {
                Some(Value::Node(known)) => *known,
                _ => graph.add_node(
                    names(&node.labels),
                    properties(graph, row, &node.properties),
                ),
            };
            row.extend(name.map(|name| (name, Value::Node(right))));
            if let Some(rel) = waiting.take() {
                let is_left = rel.direction.kind == RelationshipDirection::Left;
                let (from, to) = if is_left {
                    (right, left)
                } else {
                    (left, right)
                };
                let own = properties(graph, row, &rel.properties);
                let id = graph.add_relationship((from, &names(&rel.labels)[0], to), own);
                row.extend(
                    (rel.variable.as_ref()).map(|name| (name.kind.text.clone(), Value::Rel(id))),
                );
            }
            left = right;
        }
    }
}

/// A copy of the graph without some relationships.
fn without(graph: &MemoryGraph, deleted: &[Value]) -> MemoryGraph {
    let owned =
        |pairs: Vec<(&str, Value)>| pairs.iter().map(|p| (p.0.into(), p.1.detached())).collect();
    let mut copy = MemoryGraph::default();
    for node in graph.nodes().iter() {
        copy.add_node(
            graph.labels(node).into_iter().map(String::from).collect(),
            owned(graph.properties(node)),
        );
    }
    for rel in
        (0..graph.relationship_count(None) as u32).filter(|r| !deleted.contains(&Value::Rel(*r)))
    {
        let ends = graph.relationship(rel);
        let own = owned(graph.relationship_properties(rel));
        copy.add_relationship((ends.from, graph.verb_name(ends.verb), ends.to), own);
    }
    copy
}

/// Runs a statement that may create, and may delete relationships. The engine runs its reads.
pub fn execute(graph: &mut MemoryGraph, text: &str) {
    let mut parsed = open_cypher::parse(text).unwrap_or_else(|e| panic!("{}", e.render(text)));
    let StatementKind::Query(statement) = parsed.program.statements.remove(0).kind else {
        panic!("not a query: {text}");
    };
    let QueryKind::Regular(query) = statement.query.kind else {
        panic!("not a query: {text}");
    };
    let (mut rows, mut deleted) = (vec![Row::new()], Vec::new());
    for clause in &query.head.kind.clauses {
        match &clause.kind {
            ClauseKind::Create(new) => rows
                .iter_mut()
                .for_each(|row| create(graph, text, &new.pattern, row)),
            ClauseKind::Delete(old) => {
                let name = &text[old.expressions[0].span.range()];
                deleted.extend(rows.iter().map(|row| row[name].clone()));
            }
            _ => {
                rows = continued(
                    graph,
                    &rows,
                    &format!("{} RETURN *", &text[clause.span.range()]),
                )
            }
        }
    }
    if !deleted.is_empty() {
        *graph = without(graph, &deleted);
    }
}

pub fn graph(text: &str) -> MemoryGraph {
    let mut graph = MemoryGraph::default();
    execute(&mut graph, text);
    graph
}

/// Three books, their two authors, and a reader.
pub fn library() -> MemoryGraph {
    graph(
        "CREATE (tides:book {title: 'Tides', rating: 10, tags: ['sea', 'moon'], read: date('2026-07-20')}),
           (kilns:book {title: 'Kilns', rating: 7, tags: 'sea'}), (dust:book {title: 'Dust'}),
           (ana:person {title: 'Ana'}), (bo:person {title: 'Bo'}), (cy:person {title: 'Cy'}),
           (tides)-[:author]->(ana), (kilns)-[:author]->(bo), (dust)-[:author]->(bo),
           (ana)-[:knows {since: 2020}]->(bo), (bo)-[:knows {since: 2024}]->(cy),
           (ana)-[:knows {since: 1999}]->(cy)",
    )
}
