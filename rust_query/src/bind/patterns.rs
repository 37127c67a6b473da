//! Binds a pattern: its variables first, and then the conditions, which may read any of them.

use std::rc::Rc;

use open_cypher::Span;
use open_cypher::ast::{
    self, ExprKind, Name, NodePattern, PathFactor, PathFactorKind, PathSelector, Quantifier,
    QuantifierKind, RelationshipDirection, RelationshipPattern,
};

use crate::bind::{Binder, Type, fail, unsupported};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::Function;
use crate::graph::Direction;
use crate::limits::PATTERN_SIZE;
use crate::plan::expr::{Expr, Kind, Loop, Slot};
use crate::plan::pattern::{Pattern, PatternNode, PatternRel};
use crate::plan::step::{Paths, Repeat, Way};
use crate::values::compare::Comparison;
use crate::values::types::Types;

/// A node or relationship whose property map and WHERE are still to be bound.
struct Element<'a> {
    slot: Slot,
    types: Types,
    variable: Option<&'a Name>,
    properties: Option<&'a ast::Expr>,
    filter: Option<&'a ast::Expr>,
    /// Its place among the pattern's relationships, if it has variable length.
    repeated: Option<usize>,
}

/// The pattern that is being added to.
struct Draft<'a, 'p, 'g> {
    pattern: &'p mut Pattern<'g>,
    elements: Vec<Element<'a>>,
    /// Whether it may bring new variables into scope.
    declares: bool,
}

fn bounds(quantifier: &Quantifier, is_legacy: bool) -> Result<(usize, usize)> {
    let number = |text: &Option<String>, default| match text {
        Some(text) => text
            .parse()
            .or_else(|_| fail(ErrorKind::Syntax, quantifier.span, "this is not a length")),
        None => Ok(default),
    };
    Ok(match &quantifier.kind {
        QuantifierKind::ZeroOrMore => (is_legacy.into(), usize::MAX),
        QuantifierKind::OneOrMore => (1, usize::MAX),
        QuantifierKind::Optional => (0, 1),
        QuantifierKind::Fixed(count) => number(&Some(count.clone()), 0).map(|n| (n, n))?,
        QuantifierKind::Range { lower, upper } => {
            (number(lower, is_legacy.into())?, number(upper, usize::MAX)?)
        }
        _ => return unsupported(quantifier.span, "this quantifier"),
    })
}

/// A part's factors, and which of its paths are wanted.
fn selection(part: &ast::PatternPartKind) -> Result<(&[PathFactor], Paths)> {
    let factors = &part.path.kind.factors[..];
    if let [only] = factors
        && let PathFactorKind::LegacyShortest { all, pattern } = &only.kind
    {
        let paths = if *all {
            Paths::AllShortest
        } else {
            Paths::Shortest
        };
        return Ok((&pattern.kind.factors, paths));
    }
    let Some(selector) = &part.selector else {
        return Ok((factors, Paths::Trails));
    };
    let is_one = |count: &Option<String>| count.as_ref().is_none_or(|count| count == "1");
    Ok((
        factors,
        match &selector.kind {
            PathSelector::All => Paths::Trails,
            PathSelector::AnyShortest => Paths::Shortest,
            PathSelector::AllShortest => Paths::AllShortest,
            PathSelector::Shortest {
                count,
                groups: true,
            } if is_one(count) => Paths::AllShortest,
            PathSelector::Shortest { count, .. } | PathSelector::Any { count } if is_one(count) => {
                Paths::Shortest
            }
            _ => return unsupported(selector.span, "selecting a number of paths"),
        },
    ))
}

impl<'g> Binder<'_, 'g> {
    /// Adds a pattern and its WHERE to `pattern`.
    pub(super) fn pattern(
        &mut self,
        written: &ast::Pattern,
        filter: Option<&ast::Expr>,
        pattern: &mut Pattern<'g>,
        declares: bool,
    ) -> Result<()> {
        self.matches += 1;
        let elements = Vec::new();
        let mut draft = Draft {
            pattern,
            elements,
            declares,
        };
        for part in &written.parts {
            self.part(part, &mut draft)?;
        }
        let mut conjuncts = Vec::new();
        for element in &draft.elements {
            self.element(element, draft.pattern, &mut conjuncts)?;
        }
        if let Some(filter) = filter {
            self.condition(filter)?.split_into(&mut conjuncts);
        }
        for conjunct in conjuncts {
            guide_paths(&conjunct, draft.pattern);
            draft.pattern.filters.push(conjunct);
        }
        Ok(())
    }

    fn part<'a>(
        &mut self,
        part: &'a ast::PatternPart,
        draft: &mut Draft<'a, '_, 'g>,
    ) -> Result<()> {
        let (factors, paths) = selection(&part.kind)?;
        if paths != Paths::Trails && factors.len() != 3 {
            return unsupported(part.span, "a shortest path of other than one relationship");
        }
        let (mut slots, mut left, mut waiting) = (Vec::new(), None, None);
        for factor in factors {
            match (&factor.kind, left, waiting) {
                (PathFactorKind::Relationship(rel), Some(_), None) => {
                    waiting = Some((rel, factor.span))
                }
                (PathFactorKind::Node(node), None, _)
                | (PathFactorKind::Node(node), _, Some(_)) => {
                    let right = self.node(node, factor.span, draft)?;
                    slots.push(match left.zip(waiting.take()) {
                        Some((left, (rel, span))) => {
                            self.relationship(rel, span, [left, right], paths, draft)?
                        }
                        None => draft.pattern.nodes[right].slot,
                    });
                    left = Some(right);
                }
                (PathFactorKind::Node(_) | PathFactorKind::Relationship(_), ..) => {
                    return fail(
                        ErrorKind::Syntax,
                        factor.span,
                        "nodes and relationships must alternate",
                    );
                }
                _ => {
                    return unsupported(
                        factor.span,
                        "a group in a pattern (use `*1..3` on a relationship)",
                    );
                }
            }
            if draft.pattern.nodes.len().max(draft.pattern.rels.len()) > PATTERN_SIZE {
                let error = Error::limit("query_pattern_size", PATTERN_SIZE, "split it with WITH");
                return Err(error.at(factor.span.start));
            }
        }
        if let Some((_, span)) = waiting {
            return fail(
                ErrorKind::Syntax,
                span,
                "a relationship needs a node at each end",
            );
        }
        if let Some(name) = &part.kind.binding {
            let parts = slots
                .into_iter()
                .map(|slot| Expr::slot(slot, part.span.range()));
            let path = Expr::new(Kind::Path, parts.collect(), part.span.range());
            draft
                .pattern
                .paths
                .push((self.declare(name, Types::PATH)?, path));
        }
        Ok(())
    }

    /// The slot of a variable that is already in scope, which must be able to have these types.
    fn known(&self, name: Option<&Name>, types: Types, declares: bool) -> Result<Option<Slot>> {
        let Some(name) = name.filter(|name| !declares || self.find(&self.spelling(name)).is_some())
        else {
            return Ok(None);
        };
        let (variable, text) = (self.variable(name)?, &name.kind.text);
        if !types.admits(variable.types.own) {
            let message = format!(
                "`{text}` is already a value of type {}, not {types}",
                variable.types.own
            );
            return fail(ErrorKind::Conflict, name.span, message);
        }
        Ok(Some(variable.slot))
    }

    fn fresh(&mut self, name: Option<&Name>, types: impl Into<Type>) -> Slot {
        match name {
            Some(name) => self.shadow(&self.spelling(name), types),
            None => self.new_slot(),
        }
    }

    fn node<'a>(
        &mut self,
        node: &'a NodePattern,
        span: Span,
        draft: &mut Draft<'a, '_, 'g>,
    ) -> Result<usize> {
        let (variable, nodes) = (node.variable.as_ref(), &mut *draft.pattern);
        let known = self.known(variable, Types::NODE, draft.declares)?;
        let slot = known.unwrap_or_else(|| self.fresh(variable, Types::NODE));
        let at = nodes.node_in(slot).unwrap_or_else(|| {
            nodes.nodes.push(PatternNode {
                slot,
                bound: known.is_some(),
                allowed: None,
                text: variable.map_or("", |name| &name.kind.text).into(),
                offset: span.start,
            });
            nodes.nodes.len() - 1
        });
        if let Some(labels) = &node.labels {
            nodes.nodes[at].restrict(Rc::new(self.labelled(labels, true)));
            nodes.nodes[at].text +=
                &format!(":{}", self.source(labels.span).trim_start_matches(':'));
        }
        draft.elements.push(Element {
            slot,
            types: Types::NODE,
            variable,
            properties: node.properties.as_deref(),
            filter: node.where_clause.as_deref(),
            repeated: None,
        });
        Ok(at)
    }

    fn ways(&mut self, rel: &RelationshipPattern) -> Vec<Way> {
        let verbs = match &rel.labels {
            Some(types) => (self
                .verbs(types, true)
                .into_iter()
                .map(|v| (Some(v.0), v.1)))
            .collect(),
            None => vec![(None, Direction::Out)],
        };
        let mut lists = Vec::new();
        for (verb, direction) in verbs {
            lists.extend(
                (rel.direction.kind != RelationshipDirection::Left).then_some((verb, direction)),
            );
            lists.extend(
                (rel.direction.kind != RelationshipDirection::Right)
                    .then_some((verb, direction.reversed())),
            );
        }
        lists.sort_unstable();
        lists.dedup();
        let way = |&(verb, direction): &(_, Direction)| Way {
            direction,
            verb,
            skips_loops: direction == Direction::In && lists.contains(&(verb, Direction::Out)),
        };
        lists.iter().map(way).collect()
    }

    fn relationship<'a>(
        &mut self,
        rel: &'a RelationshipPattern,
        span: Span,
        ends: [usize; 2],
        paths: Paths,
        draft: &mut Draft<'a, '_, 'g>,
    ) -> Result<Slot> {
        let length = match (&rel.legacy_quantifier, &rel.graph_quantifier) {
            (Some(quantifier), _) => Some(bounds(quantifier, true)?),
            (_, Some(quantifier)) => Some(bounds(quantifier, false)?),
            _ => (paths != Paths::Trails).then_some((1, 1)),
        };
        if paths != Paths::Trails && length.is_some_and(|(least, _)| least > 1) {
            return unsupported(span, "a shortest path with a least length above 1");
        }
        let (variable, own) = (
            rel.variable.as_ref(),
            length.map_or(Types::REL, |_| Types::LIST),
        );
        let same_as = self.known(variable, own, draft.declares)?;
        let types = Type {
            own,
            items: Types::REL,
        };
        let slot = self.fresh(variable.filter(|_| same_as.is_none()), types);
        if let Some(known) = same_as {
            let mut earlier = draft
                .pattern
                .rels
                .iter()
                .filter(|other| other.clause == self.matches);
            if earlier.any(|other| other.slot == known || other.same_as == same_as) {
                return fail(
                    ErrorKind::Conflict,
                    span,
                    "a relationship cannot occur twice in one MATCH",
                );
            }
            let sides = [slot, known].map(|slot| Expr::slot(slot, span.range()));
            let same = Expr::new(Kind::Compare(Comparison::Equal), sides.into(), span.range());
            draft.pattern.filters.push(same);
        }
        draft.elements.push(Element {
            slot,
            types: Types::REL,
            variable,
            properties: rel.properties.as_deref(),
            filter: rel.where_clause.as_deref(),
            repeated: length.map(|_| draft.pattern.rels.len()),
        });
        let text = self
            .source(span)
            .trim_matches(|c: char| "<->".contains(c) || c.is_whitespace());
        draft.pattern.rels.push(PatternRel {
            slot,
            ends,
            ways: self.ways(rel),
            repeat: length.map(|(least, most)| Repeat {
                least,
                most,
                paths,
                rel_tests: Vec::new(),
                node_tests: Vec::new(),
            }),
            same_as,
            clause: self.matches,
            text: text.replacen('[', "", 1).replacen(']', "", 1),
        });
        Ok(slot)
    }

    /// Binds an element's conditions. Those of a repeated relationship hold for each repeat.
    fn element(
        &mut self,
        element: &Element,
        pattern: &mut Pattern<'g>,
        conjuncts: &mut Vec<Expr<'g>>,
    ) -> Result<()> {
        if element.properties.is_none() && element.filter.is_none() {
            return Ok(());
        }
        let (mut tests, mut slot) = (Vec::new(), element.slot);
        self.nested(|binder| {
            if element.repeated.is_some() {
                slot = binder.fresh(element.variable, Types::REL);
            }
            let entries = match element.properties.map(|map| (&map.kind, map.span)) {
                Some((ExprKind::Map(entries), _)) => &entries[..],
                Some((_, span)) => {
                    return fail(
                        ErrorKind::Syntax,
                        span,
                        "write each property: {name: $value}",
                    );
                }
                None => &[],
            };
            for entry in entries {
                let own = (Expr::slot(slot, entry.span.range()), element.types.into());
                let sides = vec![
                    binder.read_property(own, &entry.key, entry.span)?,
                    binder.expression(&entry.value)?,
                ];
                tests.push(binder.compare(Comparison::Equal, sides, entry.span)?.0);
            }
            let filter = element
                .filter
                .map(|filter| binder.condition(filter))
                .transpose()?;
            filter
                .into_iter()
                .for_each(|filter| filter.split_into(&mut tests));
            Ok(())
        })?;
        for test in tests {
            let Some(rel) = element.repeated else {
                conjuncts.push(test);
                continue;
            };
            if is_independent(&test, pattern) {
                let repeat = pattern.rels[rel].repeat.as_mut();
                repeat.expect("it is repeated").rel_tests.push((slot, test));
            } else {
                let span = test.span.clone();
                let args = vec![Expr::slot(element.slot, span.clone()), test];
                conjuncts.push(Expr::new(Kind::Loop(Loop::All, slot), args, span));
            }
        }
        Ok(())
    }
}

/// Whether a test can be made before any of the pattern is matched.
fn is_independent(test: &Expr, pattern: &Pattern) -> bool {
    let reads = test.reads();
    !pattern.writes().any(|slot| reads.contains(&slot)) && !test.is_random()
}

/// Makes `all(x IN nodes(p) WHERE …)` and its kin a test of each hop as well. The search is pruned,
/// and a shortest path is the shortest of those that pass.
fn guide_paths<'g>(conjunct: &Expr<'g>, pattern: &mut Pattern<'g>) {
    let (Kind::Loop(kind @ (Loop::All | Loop::None), item), [list, test]) =
        (&conjunct.kind, &conjunct.args[..])
    else {
        return;
    };
    let parts_of = |name| {
        let is_call = list.kind == Kind::Call(Function::named(name)?);
        let slot = list.args.first().filter(|_| is_call)?.as_slot()?;
        let path = &pattern.paths.iter().find(|path| path.0 == slot)?.1;
        Some(
            path.args
                .iter()
                .filter_map(Expr::as_slot)
                .collect::<Vec<_>>(),
        )
    };
    let of_nodes = parts_of("nodes");
    let of_rels = parts_of("relationships").or(list.as_slot().map(|slot| vec![slot]));
    if !is_independent(test, pattern) {
        return;
    }
    let test = match kind {
        Loop::All => test.clone(),
        _ => Expr::new(Kind::Not, vec![test.clone()], test.span.clone()),
    };
    for rel in &mut pattern.rels {
        let has = |slots: &Option<Vec<Slot>>| slots.as_ref().is_some_and(|s| s.contains(&rel.slot));
        match (has(&of_nodes), has(&of_rels), &mut rel.repeat) {
            (true, _, Some(repeat)) => repeat.node_tests.push((*item, test.clone())),
            (_, true, Some(repeat)) => repeat.rel_tests.push((*item, test.clone())),
            _ => {}
        }
    }
}
