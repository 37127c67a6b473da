//! Agent memory: the facts that statements about a subject add up to, in valid time.
//!
//! Nothing of a fact is stored. An index finds the notes with statements about a subject, and the
//! rest is worked out from their lines when it is asked for, so the order of arrival plays no part.

pub mod claims;
pub mod conversations;
pub mod endings;
pub mod facts;
pub mod reader;
pub mod relations;
pub mod slots;
pub mod standpoint;
pub mod timeline;
pub mod twins;
