//! A statement: parsed once, and then planned and run on a graph.

use std::rc::Rc;

use jiff::Timestamp;
use open_cypher::ast::Query;

use crate::bind::{bind, syntax};
use crate::error::{Error, Notice, Result};
use crate::functions::Context;
use crate::graph::Graph;
use crate::limits::{Budget, Limits, STATEMENT_BYTES};
use crate::plan::explain::{PlanLine, describe};
use crate::procedures::Procedure;
use crate::run::Machine;
use crate::values::Value;

/// Whether a statement begins with EXPLAIN or PROFILE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Run,
    /// It is planned and not run.
    Explain,
    /// It is run, and each step is measured.
    Profile,
}

/// What a statement runs with, besides its graph.
pub struct Options<'g> {
    pub parameters: Vec<(String, Value<'g>)>,
    pub limits: Limits,
    /// What `date()` and its kin take as the present.
    pub now: Timestamp,
    /// What CALL can name. A host adds its own to the standard ones.
    pub procedures: Vec<Rc<Procedure<'g>>>,
    /// Called every few thousand rows. It stops the statement by failing.
    pub interrupt: &'g dyn Fn() -> Result<()>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            parameters: Vec::new(),
            limits: Limits::default(),
            now: Timestamp::now(),
            procedures: Procedure::standard(),
            interrupt: &|| Ok(()),
        }
    }
}

/// What a statement gives besides its rows.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub columns: Vec<String>,
    pub notices: Vec<Notice>,
    /// Empty without EXPLAIN or PROFILE.
    pub plan: Vec<PlanLine>,
    /// Whether there were more rows than the limit.
    pub truncated: bool,
}

/// A parsed statement.
pub struct Statement {
    text: String,
    /// It is taken only to be dropped.
    query: Option<Query>,
    mode: Mode,
}

/// Runs `work` on a stack that is deep enough for a statement of this length.
///
/// Parsing, binding, running and dropping all recurse, never deeper than the statement has tokens.
/// The memory is only reserved: a page is taken when it is first touched.
fn with_stack<T>(text: &str, work: impl FnOnce() -> T) -> T {
    const PER_BYTE: usize = if cfg!(debug_assertions) {
        16 << 10
    } else {
        2 << 10
    };
    let needed = (256 + text.len().min(16 << 10)) * PER_BYTE;
    stacker::maybe_grow(needed, needed, work)
}

impl Statement {
    /// Parses a statement.
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > STATEMENT_BYTES {
            return Err(Error::limit(
                "query_bytes",
                STATEMENT_BYTES,
                "pass long values as parameters",
            ));
        }
        let parsed = with_stack(text, || syntax::parse(text));
        let (query, mode) = parsed.map_err(|error| error.placed(text, false))?;
        let (text, query) = (text.into(), Some(query));
        Ok(Self { text, query, mode })
    }

    /// Whether it is to be run or explained.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Plans and runs it, and gives each row to `each_row`, which stops it by failing.
    pub fn run<'g>(
        &self,
        graph: &'g dyn Graph,
        options: &Options<'g>,
        mut each_row: impl FnMut(&[Value<'g>], &Budget) -> Result<()>,
    ) -> Result<Outcome> {
        with_stack(&self.text, || self.run_here(graph, options, &mut each_row))
    }

    fn run_here<'g>(
        &self,
        graph: &'g dyn Graph,
        options: &Options<'g>,
        each_row: &mut dyn FnMut(&[Value<'g>], &Budget) -> Result<()>,
    ) -> Result<Outcome> {
        let (text, query) = (&*self.text, self.query.as_ref().expect("not yet dropped"));
        let context = Context::new(
            graph,
            Budget::new(options.limits, options.interrupt),
            options.now,
        );
        let bound = bind(query, text, &context, options).map_err(|e| e.placed(text, false))?;
        let (columns, slots): (_, Vec<_>) = bound.columns.into_iter().unzip();
        let mut outcome = Outcome {
            columns,
            notices: bound.notices,
            ..Outcome::default()
        };
        if self.mode != Mode::Explain {
            let (mut row, mut count) = (Vec::with_capacity(slots.len()), 0);
            let mut machine = Machine::new(&context, bound.slots, self.mode == Mode::Profile);
            let flow = machine.run(&bound.steps, &mut |machine, _| {
                outcome.truncated = count == options.limits.rows;
                if !outcome.truncated && !slots.is_empty() {
                    count += 1;
                    row.clear();
                    row.extend(slots.iter().map(|slot| machine.row[*slot].clone()));
                    each_row(&row, &context.budget)?;
                }
                Ok(!outcome.truncated)
            });
            flow.map_err(|error| error.placed(text, true))?;
        }
        if self.mode != Mode::Run {
            describe(&bound.steps, 0, &mut outcome.plan);
        }
        Ok(outcome)
    }
}

impl Drop for Statement {
    fn drop(&mut self) {
        with_stack(&self.text, || drop(self.query.take()));
    }
}
