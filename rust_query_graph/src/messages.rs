//! Runs a statement for the API: parameters from its messages, and rows as its serialised replies.

use notelith_graph::Id;
use notelith_graph::proto::query_value::Kind;
use notelith_graph::proto::{
    Node, QueryEntry, QueryList, QueryMap, QueryNotice, QueryPath, QueryPlanStep,
    QueryRelationship, QueryRow, QueryValue, RunQueryResponse,
};
use notelith_query::{
    Charge, Error, Graph, Mode, Options, Outcome, RelId, Result, Statement, Types, Value,
};
use prost::Message;

use crate::encoding::{Writer, decode};
use crate::fields::{FieldType, Typist};
use crate::record::{PATH, SOURCE, TITLE, TYPE};
use crate::view::NoteGraph;

/// A reply is closed once it has this many bytes, well under gRPC's default limit.
const REPLY_BYTES: usize = 1 << 20;
/// Protobuf libraries read 100 messages deep, and each map takes three.
const RESULT_NESTING: usize = 30;
/// A message takes up to this many times the memory of its value, when that is a list of notes.
const MESSAGE_GROWTH: usize = 8;

/// A parameter's value.
pub fn parameter(message: &QueryValue) -> Result<Value<'_>> {
    let Some(kind) = &message.kind else {
        return Ok(Value::Null);
    };
    match kind {
        Kind::Boolean(truth) => Ok(Value::Bool(*truth)),
        Kind::Integer(number) => Ok(Value::Int(*number)),
        Kind::Real(number) => Ok(Value::Float(*number)),
        Kind::Text(text) => Ok(Value::text(&**text)),
        Kind::List(list) => list.values.iter().map(parameter).collect(),
        Kind::Map(map) => {
            let entries = map.entries.iter().map(|entry| {
                Ok((
                    &*entry.key,
                    entry.value.as_ref().map_or(Ok(Value::Null), parameter)?,
                ))
            });
            entries.collect::<Result<Vec<_>>>().map(Value::map)
        }
        Kind::Date(text) => Value::temporal(text, Types::DATE),
        Kind::LocalTime(text) => Value::temporal(text, Types::LOCAL_TIME),
        Kind::Time(text) => Value::temporal(text, Types::TIME),
        Kind::LocalDatetime(text) => Value::temporal(text, Types::LOCAL_DATETIME),
        Kind::Datetime(text) => Value::temporal(text, Types::DATETIME),
        Kind::Duration(text) => Value::temporal(text, Types::DURATION),
        Kind::Note(_) | Kind::Relationship(_) | Kind::Path(_) => Err(Error::argument(
            "a note, a relationship or a path cannot be a parameter: pass an id or a path as text",
        )),
    }
}

/// The value that a field with this text has, where no schema declares its type.
pub fn typed_text(text: &str, options: notelith_parser::Options) -> QueryValue {
    let mut out = Writer::default();
    Typist::plain(options).inline(&mut out, text, FieldType::ByText);
    let kind = scalar(&decode(&out.0));
    QueryValue { kind }
}

fn node(graph: &NoteGraph, id: Id) -> Node {
    let text = |key| graph.property(id, key).as_str().unwrap_or_default().into();
    Node {
        id: format!("id:{id}"),
        source: text(SOURCE),
        path: text(PATH),
        title: text(TITLE),
        r#type: text(TYPE),
        ..Node::default()
    }
}

fn map<'v>(graph: &NoteGraph, entries: impl Iterator<Item = (&'v str, &'v Value<'v>)>) -> QueryMap {
    let entry = |(key, value): (&str, _)| QueryEntry {
        key: key.into(),
        value: Some(message(graph, value)),
    };
    QueryMap {
        entries: entries.map(entry).collect(),
    }
}

fn relationship(graph: &NoteGraph, rel: RelId) -> QueryRelationship {
    let (ends, properties) = (graph.relationship(rel), graph.first_line(rel));
    QueryRelationship {
        r#type: graph.verb_name(ends.verb).into(),
        from_id: format!("id:{}", ends.from),
        to_id: format!("id:{}", ends.to),
        properties: Some(map(graph, properties.iter().map(|own| (own.0, &own.1)))),
    }
}

/// The message's kind, for a value that holds no other and is no part of the graph.
pub(crate) fn scalar(value: &Value) -> Option<Kind> {
    Some(match value {
        Value::Bool(truth) => Kind::Boolean(*truth),
        Value::Int(number) => Kind::Integer(*number),
        Value::Float(number) => Kind::Real(*number),
        Value::Text(text) => Kind::Text(String::from(&**text)),
        Value::Date(_) => Kind::Date(value.to_string()),
        Value::LocalTime(_) => Kind::LocalTime(value.to_string()),
        Value::Time(..) => Kind::Time(value.to_string()),
        Value::LocalDateTime(_) => Kind::LocalDatetime(value.to_string()),
        Value::DateTime(_) => Kind::Datetime(value.to_string()),
        Value::Duration(_) => Kind::Duration(value.to_string()),
        _ => return None,
    })
}

/// A value as the API's message.
pub fn message(graph: &NoteGraph, value: &Value) -> QueryValue {
    let kind = match value {
        Value::Node(id) => Kind::Note(node(graph, *id)),
        Value::Rel(rel) => Kind::Relationship(relationship(graph, *rel)),
        Value::List(items) => Kind::List(QueryList {
            values: items.iter().map(|item| message(graph, item)).collect(),
        }),
        Value::Map(entries) => Kind::Map(map(graph, entries.iter().map(|e| (&*e.0, &e.1)))),
        Value::Path(path) => Kind::Path(QueryPath {
            notes: path.nodes.iter().map(|id| node(graph, *id)).collect(),
            relationships: path
                .rels
                .iter()
                .map(|rel| relationship(graph, *rel))
                .collect(),
        }),
        _ => {
            return QueryValue {
                kind: scalar(value),
            };
        }
    };
    QueryValue { kind: Some(kind) }
}

/// The first reply, without its rows and revision.
fn heading(outcome: Outcome, mode: Mode) -> RunQueryResponse {
    let notices = outcome.notices.into_iter().map(|notice| QueryNotice {
        message: notice.message,
        line: notice.place.line,
        column: notice.place.column,
    });
    let plan = outcome.plan.into_iter().map(|line| QueryPlanStep {
        depth: line.depth,
        operator: line.operator.into(),
        detail: line.detail,
        estimated_rows: line.estimate,
        rows: (mode == Mode::Profile).then_some(line.rows),
        seconds: (mode == Mode::Profile).then_some(line.time.as_secs_f64()),
    });
    RunQueryResponse {
        columns: outcome.columns,
        notices: notices.collect(),
        plan: plan.collect(),
        truncated: outcome.truncated,
        ..RunQueryResponse::default()
    }
}

/// Runs a statement, and gives one or more serialised `RunQueryResponse`s. They count against its
/// memory.
pub fn replies<'g>(
    statement: &Statement,
    graph: &'g NoteGraph,
    options: &Options<'g>,
) -> Result<Vec<Vec<u8>>> {
    let (mut replies, mut last, mut charge) = (Vec::new(), Vec::new(), Charge::default());
    // Protobuf joins the lists of messages that follow each other, so each row is a whole reply.
    let mut one = RunQueryResponse {
        rows: vec![QueryRow::default()],
        ..RunQueryResponse::default()
    };
    let outcome = statement.run(graph, options, |row, budget| {
        one.rows[0].values.clear();
        for value in row {
            if value.depth() > RESULT_NESTING {
                return Err(Error::limit(
                    "query_nesting",
                    RESULT_NESTING,
                    "a result is too deep",
                ));
            }
            budget.reserve(value.weight().saturating_mul(MESSAGE_GROWTH))?;
            one.rows[0].values.push(message(graph, value));
        }
        if last.len() >= REPLY_BYTES {
            replies.push(std::mem::take(&mut last));
        }
        let before = last.len();
        one.encode(&mut last).expect("a vector grows");
        charge.add(last.len() - before);
        budget.reserve(0)?;
        budget.spend((last.len() - before) / 8)
    })?;
    replies.push(last);
    let heading = heading(outcome, statement.mode());
    heading.encode(&mut replies[0]).expect("a vector grows");
    Ok(replies)
}
