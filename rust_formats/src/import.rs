//! From files of nodes and edges to batches of notes.
//!
//! A note holds the edges that leave its node, and those may be anywhere in the files. So all is
//! read first, into temporary files. The edges are then bound to their nodes and sorted into bins,
//! and each note is put together from its bin.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::rc::Rc;

use notelith_graph::check_path;
use notelith_graph::proto::File;
use notelith_parser::limits::NOTE_BYTES;
use notelith_parser::{is_note_path, nfc, snake};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::columns::{Edge, Item, Key, Node};
use crate::read::{self, Sink};
use crate::spool::{Bins, Queue, Records};
use crate::{Format, Problem, markdown, shown};

const NODES_PER_BIN: usize = 256;
/// Further failures are only counted.
const MOST_FAILURES: usize = 10_000;
const DEFAULT_VERB: &str = "relates_to";
const REPEATS: &str = "edges with the ends and verb of another, which a statement sees as one relationship with each in `r.statements`";
/// The names of files that say nothing of what is in them.
const PLAIN_STEMS: [&str; 12] = [
    "nodes",
    "node",
    "vertices",
    "edges",
    "edge",
    "edgelist",
    "links",
    "relationships",
    "rels",
    "graph",
    "data",
    "stdin",
];
/// Parts the texts of a waiting edge. UTF-8 never has it.
const PARTING: u8 = 0xFF;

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
}

/// A file, by its place among the inputs, and a line of it.
type Place = (u32, u32);

/// What stays in memory of a node.
struct Known {
    path: Box<str>,
    link: Box<str>,
    place: Place,
    space: u32,
    /// The next earlier node that has the same id.
    namesake: Option<u32>,
    is_implied: bool,
}

/// An import whose files have been read, and whose notes can be taken in batches.
pub struct GraphImport {
    nodes: Vec<Known>,
    /// The start of each node's note.
    heads: Records,
    /// For each edge: its node's place in the bin, as one byte, and its line.
    relations: Bins,
    bin: Vec<Vec<u8>>,
    taken: usize,
    pub report: Report,
}

/// What did not go in as it was given.
#[derive(Default)]
pub struct Report {
    /// The input's place, the line and the cause.
    pub failures: Vec<(u32, u32, String)>,
    pub failure_count: u64,
    /// Each with how often it applies, or with zero if that says nothing.
    pub notices: BTreeMap<String, u64>,
    pub edge_count: u64,
}

impl Report {
    fn fail(&mut self, (file, line): Place, why: String) {
        self.failure_count += 1;
        self.failures
            .extend((self.failures.len() < MOST_FAILURES).then_some((file, line, why)));
    }

    fn renamer(&mut self) -> impl FnMut(&str, &str) {
        let mut last = String::new();
        move |old, new| {
            if last != new && self.notices.len() < MOST_FAILURES {
                last = new.into();
                self.notices
                    .entry(format!("`{old}` is stored as `{new}`"))
                    .or_default();
            }
        }
    }
}

/// The first half of an import: it gathers the rows, and binds the edges.
struct Gatherer<'s> {
    settings: &'s Settings,
    inputs: &'s [Input],
    file: u32,
    /// The file's name, unless that says nothing.
    stem: String,
    nodes: Vec<Known>,
    /// The last node with each id.
    ids: FxHashMap<Box<str>, u32>,
    spaces: Vec<Rc<str>>,
    /// Hashes of the paths, as a file system that ignores case would see them.
    paths: FxHashSet<u64>,
    heads: Queue,
    edges: Queue,
    /// The last verb, as it was given and as it is written. Most files repeat a few.
    verb: (String, String),
    record: Vec<u8>,
    report: Report,
}

impl Sink for Gatherer<'_> {
    fn row(&mut self, line: u32, item: Result<Item, String>) -> Result<(), Problem> {
        let place = (self.file, line);
        let outcome = match item {
            Ok(Item::Node(node)) => self.add_node(node, place, false)?.map(drop),
            Ok(Item::Edge(edge)) => self.add_edge(&edge, place)?,
            Err(why) => Err(why),
        };
        outcome.unwrap_or_else(|why| self.report.fail(place, why));
        Ok(())
    }

    fn notice(&mut self, what: &str) {
        match self.report.notices.get_mut(what) {
            Some(count) => *count += 1,
            None => _ = self.report.notices.insert(what.into(), 1),
        }
    }
}

impl Gatherer<'_> {
    fn namesakes(&self, id: &str) -> impl Iterator<Item = u32> {
        std::iter::successors(self.ids.get(id).copied(), |at| {
            self.nodes[*at as usize].namesake
        })
    }

    fn where_is(&self, node: u32) -> String {
        let (file, line) = self.nodes[node as usize].place;
        format!("{}:{line}", self.inputs[file as usize].path.display())
    }

    fn space(&mut self, name: &Rc<str>) -> u32 {
        let known = self.spaces.iter().position(|own| own == name);
        known.unwrap_or_else(|| {
            self.spaces.push(name.clone());
            self.spaces.len() - 1
        }) as u32
    }

    /// A node's path depends on its type and id alone, so that a later import finds its note again.
    fn path(&self, node: &Node, is_implied: bool) -> String {
        let id = &node.key.id;
        if is_note_path(id) && check_path(id).is_ok() {
            return id.clone();
        }
        let stem = if is_implied { "" } else { &self.stem };
        match snake(node.labels.first().map_or(stem, |label| label)) {
            folder if folder.is_empty() => format!("{}.md", markdown::stem(id)),
            folder => format!("{}/{}.md", markdown::stem(&folder), markdown::stem(id)),
        }
    }

    fn add_node(
        &mut self,
        mut node: Node,
        place: Place,
        is_implied: bool,
    ) -> io::Result<Result<u32, String>> {
        let given = self.inputs[place.0 as usize]
            .label
            .split(':')
            .filter(|own| !own.is_empty() && !is_implied);
        let more: Vec<String> = given
            .filter(|own| !node.labels.iter().any(|l| l == own))
            .map(String::from)
            .collect();
        node.labels.extend(more);
        if node.labels.is_empty() && !node.key.space.is_empty() {
            node.labels.push(node.key.space.to_string());
        }
        let (space, usual) = (self.space(&node.key.space), self.path(&node, is_implied));
        let is_same = |at: &u32| {
            let other = &self.nodes[*at as usize];
            other.space == space && (other.place.0 == place.0 || *other.path == usual)
        };
        if let Some(first) = self.namesakes(&node.key.id).filter(is_same).last()
            && !node.is_named_by_title
        {
            return Ok(Err(format!(
                "the id {} is already at {}",
                shown(&node.key.id),
                self.where_is(first)
            )));
        }
        let (bare, extension) = usual.rsplit_once('.').expect("a note's path");
        let others = (self.namesakes(&node.key.id).count() + 1..).map(|rank| match rank {
            1 => format!("{bare} {}.{extension}", markdown::mark(&node.key.id)),
            _ => format!("{bare} ({rank}).{extension}"),
        });
        let is_free = |path: &String| {
            self.paths
                .insert(xxh3_64(nfc(path).to_lowercase().as_bytes()))
        };
        let path = std::iter::once(usual.clone())
            .chain(others)
            .find(is_free)
            .expect("there is no last number");

        let head = markdown::note(&node, &path, &mut self.report.renamer());
        self.heads.push(head.as_bytes())?;
        let title = node.title.as_deref().filter(|_| self.settings.has_labels);
        let index = self.nodes.len() as u32;
        self.nodes.push(Known {
            link: markdown::link(&path, title.unwrap_or_default()).into(),
            path: path.into(),
            place,
            space,
            namesake: self.ids.insert(node.key.id.into(), index),
            is_implied,
        });
        Ok(Ok(index))
    }

    /// The verb of an edge that gives none: the user's, or else the one in the file's name.
    fn implied_verb(&self, edge: &Edge) -> &str {
        let label = &self.inputs[self.file as usize].label;
        // As in `Person_knows_Person.csv`.
        let middle = (self.stem.strip_prefix(&*edge.from.space))
            .and_then(|rest| rest.strip_suffix(&*edge.to.space))
            .map(|verb| verb.trim_matches(['_', '-']));
        let choices = [label, middle.unwrap_or(&self.stem), DEFAULT_VERB];
        choices
            .into_iter()
            .find(|verb| !verb.is_empty())
            .expect("the default")
    }

    fn add_edge(&mut self, edge: &Edge, (file, line): Place) -> io::Result<Result<(), String>> {
        let given = edge
            .verb
            .as_deref()
            .unwrap_or_else(|| self.implied_verb(edge));
        if given != self.verb.0 {
            match markdown::verb(given) {
                Ok(verb) => self.verb = (given.into(), verb),
                Err(why) => return Ok(Err(why)),
            }
        }
        let ending = markdown::ending(&edge.attributes, &mut self.report.renamer());
        self.record.clear();
        self.record.extend(
            [file, line, edge.is_loose.into()]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        for text in [
            &*edge.from.space,
            &edge.from.id,
            &edge.to.space,
            &edge.to.id,
            &self.verb.1,
            &ending,
        ] {
            self.record.extend(text.as_bytes());
            self.record.push(PARTING);
        }
        self.edges.push(&self.record).map(Ok)
    }

    /// The node that an end names. A space that no node has may be the name of a type.
    fn find(&self, space: &str, id: &str, is_loose: bool) -> Result<Option<u32>, String> {
        let fits = |at: &u32| {
            let node = &self.nodes[*at as usize];
            match &*self.spaces[node.space as usize] {
                own if own == space || space.is_empty() => true,
                "" => node
                    .path
                    .split_once('/')
                    .is_some_and(|(folder, _)| folder == snake(space)),
                _ => false,
            }
        };
        let mut found = self.namesakes(id).filter(fits);
        match (found.next(), found.last()) {
            (Some(last), Some(first)) if !is_loose => {
                let [first, last] = [first, last].map(|at| self.where_is(at));
                Err(format!(
                    "{} is both the node at {first} and that at {last}",
                    shown(id)
                ))
            }
            (last, first) => Ok(first.or(last)),
        }
    }

    fn bind_edges(&mut self) -> io::Result<Bins> {
        let (mut bins, mut edges) = (Bins::new()?, self.edges.records()?);
        let has_nodes = !self.nodes.is_empty();
        while let Some(record) = edges.next()? {
            let (numbers, texts) = record.split_at(12);
            let [file, line, loose] =
                [0, 1, 2].map(|at| u32::from_le_bytes(numbers.as_chunks().0[at]));
            let mut texts = texts
                .split(|byte| *byte == PARTING)
                .map(|text| str::from_utf8(text).expect("written as text"));
            let [from_space, from, to_space, to, verb, ending] =
                std::array::from_fn(|_| texts.next().expect("six texts"));
            let mut ends = [0; 2];
            let mut problem = None;
            for (end, (space, id)) in ends.iter_mut().zip([(from_space, from), (to_space, to)]) {
                let found = match self.find(space, id, loose > 0) {
                    Ok(None) if has_nodes && loose == 0 => {
                        let among = if space.is_empty() {
                            String::new()
                        } else {
                            format!(" in {space}")
                        };
                        Err(format!("no node{among} has the id {}", shown(id)))
                    }
                    Ok(None) => {
                        self.notice("nodes that only edges name, made with no fields");
                        let key = Key {
                            space: space.into(),
                            id: id.into(),
                        };
                        self.add_node(
                            Node {
                                key,
                                ..Node::default()
                            },
                            (file, line),
                            true,
                        )?
                    }
                    Ok(Some(node)) => Ok(node),
                    Err(why) => Err(why),
                };
                match found {
                    Ok(node) => *end = node as usize,
                    Err(why) => _ = problem.get_or_insert(why),
                }
            }
            if let Some(why) = problem {
                self.report.fail((file, line), why);
                continue;
            }
            let (place, link) = (
                [(ends[0] % NODES_PER_BIN) as u8],
                self.nodes[ends[1]].link.as_bytes(),
            );
            bins.add(
                ends[0] / NODES_PER_BIN,
                &[
                    &place,
                    b"- ",
                    verb.as_bytes(),
                    b" ",
                    link,
                    ending.as_bytes(),
                    b"\n",
                ],
            )?;
            self.report.edge_count += 1;
        }
        Ok(bins)
    }
}

impl GraphImport {
    /// Reads every file. An error, with its input's place, means that nothing can be imported.
    pub fn read(inputs: &[Input], settings: &Settings) -> Result<Self, (Option<usize>, Problem)> {
        let own = |error: io::Error| (None, Problem::from(error));
        let mut gatherer = Gatherer {
            settings,
            inputs,
            file: 0,
            stem: String::new(),
            nodes: Vec::new(),
            ids: FxHashMap::default(),
            spaces: Vec::new(),
            paths: FxHashSet::default(),
            heads: Queue::new().map_err(own)?,
            edges: Queue::new().map_err(own)?,
            verb: Default::default(),
            record: Vec::new(),
            report: Report::default(),
        };
        for (at, input) in inputs.iter().enumerate() {
            let stem = input.path.file_stem().unwrap_or_default().to_string_lossy();
            // One file of the other formats usually holds a whole graph, and is named after that.
            let is_telling = (input.format == Format::Csv || input.is_edges)
                && !snake(&stem)
                    .split('_')
                    .any(|word| PLAIN_STEMS.contains(&word));
            (gatherer.file, gatherer.stem) = (
                at as u32,
                if is_telling {
                    stem.into()
                } else {
                    String::new()
                },
            );
            read::read(input, settings, &mut gatherer).map_err(|problem| (Some(at), problem))?;
        }
        let relations = gatherer.bind_edges().map_err(own)?;
        let Gatherer {
            mut nodes,
            mut heads,
            report,
            ..
        } = gatherer;
        nodes
            .iter_mut()
            .for_each(|node| node.is_implied &= !settings.overwrites);
        let heads = heads.records().map_err(own)?;
        Ok(Self {
            nodes,
            heads,
            relations,
            bin: Vec::new(),
            taken: 0,
            report,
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
            let mut data = self.heads.next()?.expect("one for each node").to_vec();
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
            *self.report.notices.entry(REPEATS.into()).or_default() += repeats as u64;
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
