//! From files of nodes and edges to batches of notes.
//!
//! A note holds the edges that leave its node, and those may be anywhere in the files. So all is
//! read first, into temporary files. The edges are then bound to their nodes and sorted into bins,
//! and each note is put together from its bin.

use std::io;
use std::path::PathBuf;

use notelith_graph::proto::File;
use notelith_parser::limits::NOTE_BYTES;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::gatherer::{NODES_PER_BIN, gather};
use crate::nodes::Known;
use crate::report::{Place, Report};
use crate::spool::{Bins, Records};
use crate::{Format, Problem};

const REPEATS: &str = "edges with the ends and verb of another, which a statement sees as one relationship with each in `r.statements`";

/// A file to import.
pub struct Input {
    pub path: PathBuf,
    pub format: Format,
    /// It can only hold edges.
    pub is_edges: bool,
    /// More types for its nodes, with `:` between them, or the verb of edges that give none.
    pub label: String,
}

/// How the files are read, and the notes written.
#[derive(Default)]
pub struct Settings {
    /// For CSV. `None` takes it from each header.
    pub delimiter: Option<char>,
    /// A column's name, and the header that it is read as.
    pub columns: Vec<(String, String)>,
    /// Links may have labels. They may not where the source reads `[[label|target]]`.
    pub has_labels: bool,
    /// A note that is made only from an edge's end may replace another.
    pub overwrites: bool,
    /// The verb of an edge to which neither its row nor its file gives one.
    pub verb: String,
    /// The category of the texts in a node's `observations`.
    pub category: String,
    /// The folders whose notes the source's pack gives a type, each ending in `/`.
    pub typed_folders: Vec<String>,
}

/// An import whose files have been read, and whose notes can be taken in batches.
pub struct GraphImport {
    nodes: Vec<Known>,
    heads: Records,
    relations: Bins,
    /// The lines of each node of the bin that is open.
    bin: Vec<Vec<u8>>,
    taken: usize,
    pub report: Report,
}

impl GraphImport {
    /// Reads every file. An error, with its input's place, means that nothing can be imported.
    pub fn read(inputs: &[Input], settings: &Settings) -> Result<Self, (Option<usize>, Problem)> {
        let mut gathered = gather(inputs, settings)?;
        for node in &mut gathered.nodes {
            node.is_implied &= !settings.overwrites;
        }
        Ok(Self {
            nodes: gathered.nodes,
            heads: gathered.heads,
            relations: gathered.relations,
            bin: Vec::new(),
            taken: 0,
            report: gathered.report,
        })
    }

    /// How many notes there are, and how many of them have been taken.
    pub fn progress(&self) -> (usize, usize) {
        (self.nodes.len(), self.taken)
    }

    /// The input and the line of each of the nodes whose notes have these paths.
    pub fn places(&self, paths: &FxHashSet<String>) -> FxHashMap<String, Place> {
        let found = self.nodes.iter().filter(|node| paths.contains(&*node.path));
        found
            .map(|node| (node.path.to_string(), node.place))
            .collect()
    }

    /// The next notes, until they reach either limit.
    pub fn next_batch(&mut self, most_bytes: usize, most_files: usize) -> io::Result<Vec<File>> {
        let (mut files, mut size) = (Vec::new(), 0);
        while size < most_bytes && files.len() < most_files && self.taken < self.nodes.len() {
            let within = self.taken % NODES_PER_BIN;
            if within == 0 {
                self.open_bin()?;
            }
            let mut data = self.heads.take(1)?.concat();
            self.count_repeats(within);
            data.append(&mut self.bin[within]);
            let node = &self.nodes[self.taken];
            self.taken += 1;
            if data.len() > NOTE_BYTES {
                let why =
                    format!("with its edges, its note is over the limit note_bytes ({NOTE_BYTES})");
                self.report.fail(node.place, why);
                continue;
            }
            size += data.len() + node.path.len();
            let path = node.path.to_string();
            files.push(File {
                path,
                data: data.into(),
                create_only: node.is_implied,
                ..File::default()
            });
        }
        Ok(files)
    }

    /// Counts a node's edges whose verb and target an earlier one has.
    fn count_repeats(&mut self, within: usize) {
        let lines = self.bin[within].split_inclusive(|byte| *byte == b'\n');
        let mut links: Vec<&[u8]> = lines
            .map(|line| &line[..memchr::memchr(b']', line).unwrap_or(0)])
            .collect();
        links.sort_unstable();
        let repeats = links.windows(2).filter(|pair| pair[0] == pair[1]).count();
        if repeats > 0 {
            self.report.notice(REPEATS, repeats as u64);
        }
    }

    fn open_bin(&mut self) -> io::Result<()> {
        let all = self.relations.take(self.taken / NODES_PER_BIN)?;
        self.bin = vec![Vec::new(); NODES_PER_BIN];
        let mut rest = &all[..];
        while let Some((&within, line)) = rest.split_first() {
            let end = memchr::memchr(b'\n', line).expect("a whole line") + 1;
            self.bin[usize::from(within)].extend(&line[..end]);
            rest = &line[end..];
        }
        Ok(())
    }
}
