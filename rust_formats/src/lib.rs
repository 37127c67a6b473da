//! Graphs in CSV, JSON Lines and GraphML, to and from notes. `docs/import-export.md` has the rules.
//!
//! Both directions keep only the nodes' names in memory, and all else in temporary files.
//!
//! | File | Job |
//! |---|---|
//! | `values` | A typed value, and the type that a cell's text has |
//! | `columns` | What a column's name says, and a row as a node or an edge |
//! | `read/` | Each format's rows |
//! | `markdown` | Nodes and edges as the text of notes |
//! | `spool` | Temporary files |
//! | `nodes` | An import's nodes, by their ids |
//! | `gatherer` | From files to temporary files, with the edges bound |
//! | `import` | From those to batches of notes |
//! | `report` | An import's failures and notices |
//! | `export` | From the replies of `ExportGraph` to files |
//! | `write/` | Each format's text |

mod columns;
mod export;
mod gatherer;
mod import;
mod markdown;
mod nodes;
mod read;
mod report;
mod spool;
mod values;
mod write;

pub use export::GraphExport;
pub use import::{GraphImport, Input, Settings};

/// A format of graphs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Csv,
    JsonLines,
    GraphMl,
}

/// Something wrong in a file. The line counts from 1, and is 0 for the whole file.
#[derive(Debug, PartialEq)]
pub struct Problem {
    pub line: u32,
    pub message: String,
}

impl Problem {
    fn at(line: u32, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { line, message }
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        let said = error.to_string();
        Self::at(0, said.split(" (os error").next().unwrap_or_default())
    }
}

/// A text for a message: quoted, on one line, and cut if it is long.
fn shown(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(60)];
    format!("{start:?}{}", if start == text { "" } else { "…" })
}
