//! Procedures: what CALL runs. The standard ones analyse the graph's shape.

mod communities;
mod components;
mod page_rank;
mod topology;

use std::rc::Rc;

use crate::error::{Error, Result, suggestion};
use crate::functions::Context;
use crate::values::Value;
use crate::values::types::Types;
use topology::Topology;

/// An argument of a procedure.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub types: Types,
    /// Whether it may be left out, and is then null.
    pub optional: bool,
}

impl Parameter {
    /// The types that it accepts: an integer serves as a float.
    pub(crate) fn takes(&self) -> Types {
        if self.types == Types::FLOAT {
            Types::NUMBER
        } else {
            self.types
        }
    }
}

type Body<'g> = dyn Fn(&Context<'g>, &[Value<'g>]) -> Result<Vec<Value<'g>>> + 'g;

/// A procedure. Its body gets one checked argument for each parameter, and gives its rows one
/// after another in one list.
pub struct Procedure<'g> {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub columns: Vec<(String, Types)>,
    pub body: Box<Body<'g>>,
}

impl<'g> Procedure<'g> {
    /// A procedure. A parameter whose name ends in `?` is optional.
    pub fn new(
        name: &str,
        parameters: &[(&str, Types)],
        columns: &[(&str, Types)],
        body: impl Fn(&Context<'g>, &[Value<'g>]) -> Result<Vec<Value<'g>>> + 'g,
    ) -> Rc<Self> {
        let parameter = |&(name, types): &(&str, Types)| Parameter {
            name: name.trim_end_matches('?').into(),
            types,
            optional: name.ends_with('?'),
        };
        Rc::new(Self {
            name: name.into(),
            parameters: parameters.iter().map(parameter).collect(),
            columns: columns.iter().map(|own| (own.0.into(), own.1)).collect(),
            body: Box::new(body),
        })
    }

    pub(crate) fn call(
        &self,
        context: &Context<'g>,
        given: &[Value<'g>],
    ) -> Result<Vec<Value<'g>>> {
        let mut args = given.to_vec();
        args.resize(self.parameters.len(), Value::Null);
        for (arg, parameter) in args.iter_mut().zip(&self.parameters) {
            if !parameter.takes().admits(Types::of(arg)) {
                let user = format!("`{}` of {}()", parameter.name, self.name);
                return Err(parameter.takes().refusal(&user, arg));
            }
            if let (Types::FLOAT, Some(number)) = (parameter.types, arg.as_float()) {
                *arg = Value::Float(number);
            }
        }
        (self.body)(context, &args)
    }

    /// The procedures that work on any graph.
    pub fn standard() -> Vec<Rc<Self>> {
        let (options, node) = ([("options?", Types::MAP)], ("node", Types::NODE));
        let grouping = |name, column, keys: &'static [&str], group: Grouping| {
            Self::new(
                name,
                &options,
                &[node, (column, Types::INT)],
                move |context, args| {
                    let settings = Settings::checked(&args[0], keys)?;
                    let topology = Topology::new(context, &settings)?;
                    let groups = group(&topology, &settings, context)?;
                    Ok(topology.rows(topology.lowest_ids(&groups)))
                },
            )
        };
        let score = [node, ("score", Types::FLOAT)];
        vec![
            Self::new("graph.pageRank", &options, &score, |context, args| {
                let settings =
                    Settings::checked(&args[0], &["damping", "iterations", "tolerance"])?;
                let topology = Topology::new(context, &settings)?;
                let scores = page_rank::scores(&topology, &settings, context)?;
                Ok(topology.rows(scores.into_iter().map(Value::Float)))
            }),
            grouping("graph.components", "component", &[], components::weak),
            grouping(
                "graph.strongComponents",
                "component",
                &[],
                components::strong,
            ),
            grouping(
                "graph.communities",
                "community",
                &["resolution"],
                communities::louvain,
            ),
            grouping(
                "graph.labelPropagation",
                "community",
                &["iterations"],
                communities::propagated,
            ),
        ]
    }
}

/// An analysis that gives each node of a topology the number of some node of its group.
type Grouping = fn(&Topology, &Settings, &Context) -> Result<Vec<u32>>;

/// The map of options of an analysis.
struct Settings<'s, 'g>(&'s Value<'g>);

impl<'s, 'g> Settings<'s, 'g> {
    fn checked(map: &'s Value<'g>, own: &[&str]) -> Result<Self> {
        let known = [&["labels", "types", "undirected"], own].concat();
        match map
            .entries()
            .iter()
            .find(|(key, _)| !known.contains(&&**key))
        {
            Some((key, _)) => {
                let (key, hint) = (&**key, suggestion(key, known.iter().copied()));
                let message = format!("the options are {}, not `{key}`{hint}", known.join(", "));
                Err(Error::argument(message))
            }
            None => Ok(Self(map)),
        }
    }

    /// A number from 0 to `most`.
    fn number(&self, name: &str, default: f64, most: f64) -> Result<f64> {
        let Some(value) = self.0.get(name) else {
            return Ok(default);
        };
        let number = value
            .as_float()
            .filter(|number| (0.0..=most).contains(number));
        number.ok_or_else(|| {
            Error::argument(format!(
                "`{name}` is from 0 to {most}, not {}",
                value.described()
            ))
        })
    }

    /// A text or a list of them. `None` if it is not given.
    fn names(&self, name: &str) -> Result<Option<Vec<&'s str>>> {
        let text =
            |item: &'s Value<'g>| item.as_str().ok_or_else(|| Types::TEXT.refusal(name, item));
        let texts = |value: &'s Value<'g>| value.members().iter().map(text).collect();
        self.0.get(name).map(texts).transpose()
    }
}
