//! The graph itself: link resolution, and the edges that resolved links make.

pub mod edges;
pub mod resolve;
