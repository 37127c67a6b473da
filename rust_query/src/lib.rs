//! The query engine: it runs read-only pattern statements on any [`Graph`].
//!
//! The language is described in `docs/queries.md`. The crate knows nothing of notes or of storage.
//!
//! | Folder | Job |
//! |---|---|
//! | `values`, `temporal` | What an expression can be, and how values compare and combine |
//! | `functions`, `procedures` | What a statement can call |
//! | `bind` | From the parser's tree to checked expressions and patterns. Only it knows the parser. |
//! | `plan` | From patterns to steps: where to start, in which order to join, what only to count |
//! | `run` | Pushes one row of slots through the steps |

mod bind;
mod error;
mod functions;
mod graph;
mod limits;
mod memory_graph;
mod node_set;
mod plan;
mod procedures;
mod run;
mod statement;
mod temporal;
mod values;

pub use error::{Error, ErrorKind, Notice, Place, Result, suggestion};
pub use functions::Context;
pub use graph::{
    Direction, Graph, Hop, Key, Lookup, NodeId, RelId, Relationship, Verb, VerbUse, Vocabulary,
};
pub use jiff::Timestamp;
pub use limits::{Budget, Charge, FIXED_LIMITS, Limits};
pub use memory_graph::MemoryGraph;
pub use node_set::NodeSet;
pub use plan::explain::PlanLine;
pub use procedures::{Parameter, Procedure};
pub use statement::{Mode, Options, Outcome, Statement};
pub use temporal::Duration;
pub use values::compare::{Comparison, order};
pub use values::types::Types;
pub use values::{Path, Text, Value};
