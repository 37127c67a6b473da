//! The Python class `Sieve`: a fast pre-check for schema validation.

use std::sync::Arc;

use notelith_graph::{self as graph, Demand};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use regex::Regex;

type Demands = Vec<(String, bool, bool, Option<Vec<String>>, Option<String>)>;

/// The constraints that a note of one type must meet to skip full validation.
#[pyclass(frozen, module = "notelith._native")]
pub struct Sieve(pub(crate) graph::Sieve);

fn compile(demands: Demands) -> PyResult<Vec<Demand>> {
    let demands = demands
        .into_iter()
        .map(|(name, required, many, among, pattern)| {
            let pattern = pattern.map(|pattern| Regex::new(&format!(r"\A(?:{pattern})\z")));
            let pattern = pattern.transpose();
            Ok(Demand {
                name,
                required,
                many,
                among: among.map(|among| Arc::new(among.into_iter().collect())),
                pattern: pattern.map_err(|error| PyValueError::new_err(error.to_string()))?,
            })
        });
    demands.collect()
}

#[pymethods]
impl Sieve {
    #[new]
    fn new(
        observations: Demands,
        relations: Demands,
        frontmatter: Demands,
        key: String,
        mark: String,
    ) -> PyResult<Self> {
        Ok(Self(graph::Sieve {
            observations: compile(observations)?,
            relations: compile(relations)?,
            frontmatter: compile(frontmatter)?,
            key,
            mark,
        }))
    }
}
