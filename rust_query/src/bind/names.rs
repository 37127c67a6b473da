//! Resolves labels, verbs and properties, and gives notice of those that match nothing.

use std::rc::Rc;

use open_cypher::ast::{LabelExpression, LabelExpressionKind as Labels, Name};

use crate::bind::Binder;
use crate::error::suggestion;
use crate::graph::{Direction, Key, Lookup, VerbUse, Vocabulary};
use crate::node_set::NodeSet;
use crate::plan::expr::{Expr, Kind, Shared};
use crate::values::Value;
use crate::values::compare::Comparison;
use crate::values::types::Types;

impl<'g> Binder<'_, 'g> {
    fn unknown(&mut self, name: &Name, what: &str, vocabulary: Vocabulary) {
        let text = &name.kind.text;
        self.notice(name.span.start, |binder| {
            let graph = binder.context.graph;
            let hint = match vocabulary {
                Vocabulary::NodeKeys if !graph.verbs(text).is_empty() => {
                    format!("; it is a relationship, which -[:{text}]-> follows")
                }
                _ => suggestion(text, graph.names(vocabulary)),
            };
            format!("no {what} `{text}`{hint}")
        });
    }

    /// The nodes that satisfy a label expression. Unknown labels get a notice if `warn` is set.
    pub(super) fn labelled(&mut self, labels: &LabelExpression, warn: bool) -> NodeSet {
        let graph = self.context.graph;
        let mut each = |parts: &[LabelExpression], join: fn(NodeSet, &NodeSet) -> NodeSet| {
            let sets = parts.iter().map(|part| self.labelled(part, warn));
            sets.reduce(|a, b| join(a, &b)).unwrap_or_default()
        };
        match &labels.kind {
            Labels::And(parts) => each(parts, NodeSet::intersection),
            Labels::Or(parts) => each(parts, NodeSet::union),
            Labels::Name(name) => graph.labelled(&name.kind.text).unwrap_or_else(|| {
                if warn {
                    self.unknown(name, "node has the label", Vocabulary::Labels);
                }
                NodeSet::default()
            }),
            Labels::Not(inner) => (graph.nodes().clone()).difference(&self.labelled(inner, warn)),
            Labels::Parenthesized(inner) => self.labelled(inner, warn),
            // The wildcard, `%`.
            _ => {
                let sets = graph.names(Vocabulary::Labels).into_iter();
                (sets.filter_map(|name| graph.labelled(name)))
                    .fold(NodeSet::default(), |a, b| a.union(&b))
            }
        }
    }

    /// The verbs that satisfy a type expression.
    pub(super) fn verbs(&mut self, types: &LabelExpression, warn: bool) -> Vec<VerbUse> {
        let graph = self.context.graph;
        let all = || {
            let names = graph.names(Vocabulary::Verbs).into_iter();
            (names.flat_map(|name| graph.verbs(name))).filter(|verb| verb.1 == Direction::Out)
        };
        match &types.kind {
            Labels::Name(name) => {
                let verbs = graph.verbs(&name.kind.text);
                if warn && verbs.is_empty() {
                    self.unknown(name, "relationship has the type", Vocabulary::Verbs);
                }
                verbs
            }
            Labels::Or(parts) => parts
                .iter()
                .flat_map(|part| self.verbs(part, warn))
                .collect(),
            Labels::And(parts) => {
                let lists = parts.iter().map(|part| self.verbs(part, warn));
                let both = |a: Vec<_>, b: Vec<_>| a.into_iter().filter(|v| b.contains(v)).collect();
                lists.reduce(both).unwrap_or_default()
            }
            Labels::Not(inner) => {
                let excluded = self.verbs(inner, warn);
                all().filter(|verb| !excluded.contains(verb)).collect()
            }
            Labels::Parenthesized(inner) => self.verbs(inner, warn),
            // The wildcard, `%`.
            _ => all().collect(),
        }
    }

    /// The test `x:labels`, for an `x` of these types.
    pub(super) fn label_test(&mut self, labels: &LabelExpression, of: Types) -> Kind<'g> {
        let nodes = self.labelled(labels, of == Types::NODE);
        let verbs = self.verbs(labels, of == Types::REL).into_iter();
        let verbs = verbs.filter(|verb| verb.1 == Direction::Out);
        Kind::Is(Shared(Rc::new(nodes)), verbs.map(|verb| verb.0).collect())
    }

    /// The reading of a property, from something of these types.
    pub(super) fn property(&mut self, name: &Name, of: Types) -> Kind<'g> {
        let (graph, text) = (self.context.graph, &*name.kind.text);
        let key = graph.key(text);
        if of == Types::NODE && key.is_none() {
            self.unknown(name, "node has the property", Vocabulary::NodeKeys);
        } else if of == Types::REL && !graph.names(Vocabulary::RelationshipKeys).contains(&text) {
            self.unknown(
                name,
                "relationship has the property",
                Vocabulary::RelationshipKeys,
            );
        }
        Kind::Property(text.into(), key)
    }

    /// Gives notice of a comparison between a node's property and a constant of a type that the
    /// property never has. It is null or false for every node, which is seldom what was meant.
    /// With `members`, the constant is compared with the members of the property's lists.
    pub(super) fn check_comparable(&mut self, [property, other]: [&Expr<'g>; 2], members: bool) {
        let is_node =
            |slot| (self.scope.iter()).any(|v| v.slot == slot && v.types.own == Types::NODE);
        let Some((slot, key)) = property.as_property() else {
            return;
        };
        let constant = other.as_constant().filter(|value| !value.is_null());
        let Some(value) = constant.filter(|_| is_node(slot)) else {
            return;
        };
        let graph = self.context.graph;
        if let Some(advice) = value.as_str().and_then(|text| graph.advice(key, text)) {
            self.notice(property.span.start, |_| advice);
        } else if let Some(held) = self.unlike_type(key, value, members) {
            let (name, given) = (graph.key_name(key), Types::of(value));
            let are_links = |own| own == Types::NODE && value.as_str().is_some();
            let advice = match held {
                _ if self.unlike_type(key, value, true).is_some_and(are_links) => {
                    "; test their titles: any(x IN … WHERE x.title = …)"
                }
                Types::LIST => "; use IN to test for a member",
                Types::NODE => "; compare one of the node's properties",
                Types::INT if given == Types::TEXT => "; leave out the quotes",
                _ if Types::MOMENT.overlaps(held) => "; convert with date() or datetime()",
                _ => "",
            };
            self.notice(property.span.start, |_| {
                format!("`{name}` is compared with a value of type {given}, but its values are of type {held}{advice}")
            });
        }
    }

    /// A type of a property's values, if none of them can be compared with `value`. Links, dates and
    /// numbers are reported even if a few values are text, as a template's or an unbound link's are.
    fn unlike_type(&self, key: Key, value: &Value<'g>, members: bool) -> Option<Types> {
        let graph = self.context.graph;
        let count = |comparison, value: &Value<'g>| {
            let mut lookup = Lookup::all(key);
            lookup.members = members;
            lookup.conditions.push((comparison, value.clone()));
            graph.estimate(&lookup)
        };
        if let Some(text) = value.as_str()
            && count(Comparison::Equal, value)? == 0
        {
            let starts_with_year = text.get(..4).is_some_and(|own| own.parse::<u16>().is_ok());
            let meant = [
                Some(Value::Node(0)),
                starts_with_year.then(|| Value::Date(Default::default())),
                text.parse::<f64>().is_ok().then_some(Value::Int(0)),
            ];
            let is_held = |own: &Value<'g>| count(Comparison::SameType, own).is_some_and(|n| n > 0);
            if let Some(own) = meant.into_iter().flatten().find(is_held) {
                return Some(Types::of(&own));
            }
        }
        if count(Comparison::SameType, value)? > 0 {
            return None;
        }
        let held = graph.property(graph.holders(key).iter().next()?, key);
        Some(Types::of(if members {
            held.members().first()?
        } else {
            &held
        }))
    }
}
