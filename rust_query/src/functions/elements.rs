//! Functions of nodes, relationships, paths and maps.

use crate::error::Result;
use crate::functions::{Context, Function, function};
use crate::graph::{Graph, Relationship};
use crate::temporal::components::component;
use crate::values::types::Types as T;
use crate::values::{Path, Value};

pub const ALL: &[Function] = &[
    function("id", &[T::NODE.or(T::REL)], T::INT, |_, args| {
        Ok(match args[0] {
            Value::Node(id) | Value::Rel(id) => Value::Int(id.into()),
            _ => Value::Null,
        })
    }),
    function("labels", &[T::NODE], T::LIST, |context, args| {
        Ok(match args[0] {
            Value::Node(node) => {
                (context.graph.labels(node).into_iter().map(Value::text)).collect()
            }
            _ => Value::Null,
        })
    }),
    function("type", &[T::REL], T::TEXT, |context, args| {
        let name = |rel: Relationship| Value::text(context.graph.verb_name(rel.verb));
        Ok(of_relationship(context, &args[0], name))
    }),
    function("startNode", &[T::REL], T::NODE, |context, args| {
        Ok(of_relationship(context, &args[0], |r| Value::Node(r.from)))
    }),
    function("endNode", &[T::REL], T::NODE, |context, args| {
        Ok(of_relationship(context, &args[0], |r| Value::Node(r.to)))
    }),
    function("properties", &[T::KEYED], T::MAP, |context, args| {
        Ok(properties(context.graph, &args[0]))
    }),
    function("keys", &[T::KEYED], T::LIST, |context, args| {
        let map = properties(context.graph, &args[0]);
        Ok((map.entries().iter().map(|e| Value::Text(e.0.clone()))).collect())
    }),
    function("length", &[T::PATH], T::INT, |_, args| {
        Ok(of_path(&args[0], |path| Value::Int(path.rels.len() as i64)))
    }),
    function("nodes", &[T::PATH], T::LIST, |_, args| {
        let nodes = |path: &Path| path.nodes.iter().copied().map(Value::Node).collect();
        Ok(of_path(&args[0], nodes))
    }),
    function("relationships", &[T::PATH], T::LIST, |_, args| {
        let rels = |path: &Path| path.rels.iter().copied().map(Value::Rel).collect();
        Ok(of_path(&args[0], rels))
    }),
    function("exists", &[T::ANY], T::BOOL, |_, args| {
        Ok(Value::Bool(!args[0].is_null()))
    })
    .taking_null(),
    function("nullIf", &[T::ANY, T::ANY], T::ANY, |_, args| {
        Ok(if args[0] == args[1] {
            Value::Null
        } else {
            args[0].clone()
        })
    })
    .taking_null(),
    function("valueType", &[T::ANY], T::TEXT, |_, args| {
        Ok(Value::text(
            T::of(&args[0]).names().next().unwrap_or("null"),
        ))
    })
    .taking_null(),
];

fn of_relationship<'g>(
    context: &Context,
    value: &Value,
    read: impl Fn(Relationship) -> Value<'g>,
) -> Value<'g> {
    match *value {
        Value::Rel(rel) => read(context.graph.relationship(rel)),
        _ => Value::Null,
    }
}

fn of_path<'g>(value: &Value, read: impl Fn(&Path) -> Value<'g>) -> Value<'g> {
    match value {
        Value::Path(path) => read(path),
        _ => Value::Null,
    }
}

/// The properties of a node or a relationship, as a map. Any other value is itself.
pub fn properties<'g>(graph: &'g dyn Graph, value: &Value<'g>) -> Value<'g> {
    match *value {
        Value::Node(node) => Value::map(graph.properties(node)),
        Value::Rel(rel) => Value::map(graph.relationship_properties(rel)),
        _ => value.clone(),
    }
}

/// `value.name`.
pub fn property<'g>(graph: &'g dyn Graph, value: &Value<'g>, name: &str) -> Result<Value<'g>> {
    Ok(match *value {
        Value::Null => Value::Null,
        Value::Node(node) => (graph.key(name)).map_or(Value::Null, |key| graph.property(node, key)),
        Value::Rel(rel) => graph.relationship_property(rel, name),
        Value::Map(_) => value.get(name).cloned().unwrap_or_default(),
        Value::Text(_) => match graph.text_property(value, name) {
            Some(found) => found,
            None => component(value, name)?,
        },
        _ => component(value, name)?,
    })
}
