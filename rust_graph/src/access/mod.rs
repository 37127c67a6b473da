//! Access control: limits a caller to the sources and lanes of its token.

pub mod filter;
pub mod permission;
pub mod projection;
pub mod scope;
