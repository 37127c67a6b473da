//! What is derived from one note's path and bytes alone, under its source's rules.

pub mod claim_index;
pub mod draft;
pub mod inference;
pub mod messages;
pub mod names;
pub mod outline;
pub mod parsed_note;
pub mod paths;
pub mod renames;
pub mod rules;
pub mod terms;
pub mod traits;
