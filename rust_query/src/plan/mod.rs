//! Plans: lists of steps that one row of slots is pushed through.

pub mod explain;
pub mod expr;
mod join_order;
pub mod pattern;
pub mod rewrite;
pub mod starts;
pub mod step;
