//! The engine's tests, on graphs in memory. Those that read public suites skip without them.

mod analytics;
mod errors;
mod fixtures;
mod language;
mod limits;
mod lsqb;
mod plans;
mod random;
mod tck;
