//! The first half of an import: it reads the rows into temporary files, and binds the edges.

use std::io;

use notelith_graph::check_path;
use notelith_parser::{is_note_path, nfc, snake};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::columns::{Edge, Item, Node};
use crate::markdown::{self, Endings};
use crate::nodes::{Known, Nodes};
use crate::read::{self, Sink};
use crate::report::{Place, Report};
use crate::spool::{Bins, Queue, Records};
use crate::{Format, Input, Problem, Settings, shown};

/// A node's place in its bin fits one byte.
pub const NODES_PER_BIN: usize = 256;
const EDGES_AT_ONCE: usize = 16_384;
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

/// What a row gives, or why it fails. The outer error stops the import.
type Outcome<T> = io::Result<Result<T, String>>;

/// All that the files hold.
pub struct Gathered {
    pub nodes: Vec<Known>,
    /// The start of each node's note.
    pub heads: Records,
    /// For each edge: its node's place in the bin, as one byte, and its line.
    pub relations: Bins,
    pub report: Report,
}

/// Reads every file. An error, with its input's place, means that nothing can be imported.
pub fn gather(inputs: &[Input], settings: &Settings) -> Result<Gathered, (Option<usize>, Problem)> {
    let own = |error: io::Error| (None, Problem::from(error));
    let mut gatherer = Gatherer {
        settings,
        inputs,
        file: 0,
        stem: String::new(),
        nodes: Nodes::new(inputs),
        paths: FxHashSet::default(),
        heads: Queue::new().map_err(own)?,
        edges: Queue::new().map_err(own)?,
        verb: Default::default(),
        endings: Endings::default(),
        record: Vec::new(),
        report: Report::default(),
    };
    for (at, input) in inputs.iter().enumerate() {
        (gatherer.file, gatherer.stem) = (at as u32, telling_stem(input).unwrap_or_default());
        read::read(input, settings, &mut gatherer).map_err(|problem| (Some(at), problem))?;
    }
    Ok(Gathered {
        relations: gatherer.bind_edges().map_err(own)?,
        heads: gatherer.heads.records().map_err(own)?,
        nodes: gatherer.nodes.all,
        report: gatherer.report,
    })
}

/// A file's name, if it says what the rows are. One file of the formats other than CSV usually
/// holds a whole graph, and is named after that.
fn telling_stem(input: &Input) -> Option<String> {
    let stem = input.path.file_stem()?.to_string_lossy();
    let is_plain = (snake(&stem).split('_')).any(|word| PLAIN_STEMS.contains(&word));
    ((input.format == Format::Csv || input.is_edges) && !is_plain).then(|| stem.into())
}

/// An edge that waits for all the nodes to be read.
struct Waiting<'a> {
    place: Place,
    is_loose: bool,
    /// The space and the id of each.
    ends: [(&'a str, &'a str); 2],
    verb: &'a str,
    ending: &'a str,
}

impl<'a> Waiting<'a> {
    /// Its record is three numbers, the length of each text, and the texts.
    fn pack(&self, record: &mut Vec<u8>) {
        let [from, to] = self.ends;
        let texts = [from.0, from.1, to.0, to.1, self.verb, self.ending];
        let numbers = [self.place.0, self.place.1, self.is_loose.into()];
        record.clear();
        record.extend(numbers.map(u32::to_le_bytes).as_flattened());
        record.extend(
            texts
                .map(|text| (text.len() as u32).to_le_bytes())
                .as_flattened(),
        );
        texts.iter().for_each(|text| record.extend(text.as_bytes()));
    }

    fn unpack(record: &'a [u8]) -> Self {
        let (numbers, texts) = record.split_at(9 * size_of::<u32>());
        let number = |at: usize| u32::from_le_bytes(numbers.as_chunks().0[at]);
        let mut rest = str::from_utf8(texts).expect("written as text");
        let texts: [&str; 6] = std::array::from_fn(|at| {
            let text;
            (text, rest) = rest.split_at(number(3 + at) as usize);
            text
        });
        Self {
            place: (number(0), number(1)),
            is_loose: number(2) > 0,
            ends: [(texts[0], texts[1]), (texts[2], texts[3])],
            verb: texts[4],
            ending: texts[5],
        }
    }

    /// Its entry in the bin of the node `from`.
    fn line(&self, from: u32, to: &Known) -> Vec<u8> {
        let within = [(from as usize % NODES_PER_BIN) as u8];
        let [verb, link, ending] = [self.verb, &to.link, self.ending].map(str::as_bytes);
        [&within[..], b"- ", verb, b" ", link, ending, b"\n"].concat()
    }
}

struct Gatherer<'s> {
    settings: &'s Settings,
    inputs: &'s [Input],
    file: u32,
    /// The file's name, unless that says nothing.
    stem: String,
    nodes: Nodes<'s>,
    /// Hashes of the paths, as a file system that ignores case would see them.
    paths: FxHashSet<u64>,
    heads: Queue,
    edges: Queue,
    /// The last verb, as it was given and as it is written. Most files repeat a few.
    verb: (String, String),
    endings: Endings,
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
        self.report.notice(what, 1);
    }
}

impl Gatherer<'_> {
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

    fn add_node(&mut self, mut node: Node, place: Place, is_implied: bool) -> Outcome<u32> {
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
        if node.labels.is_empty() && !is_implied && !self.stem.is_empty() {
            // A pack knows that `people.csv` holds the type `person`.
            let name = snake(&self.stem);
            let is_typed = self.settings.typed_folders.contains(&format!("{name}/"));
            node.labels.extend((!is_typed).then_some(name));
        }
        let (space, usual) = (
            self.nodes.space(&node.key.space),
            self.path(&node, is_implied),
        );
        let is_same = |at: &u32| {
            let other = &self.nodes.all[*at as usize];
            other.space == space && (other.place.0 == place.0 || *other.path == usual)
        };
        if let Some(first) = self.nodes.namesakes(&node.key.id).filter(is_same).last()
            && !node.is_named_by_title
        {
            return Ok(Err(format!(
                "the id {} is already at {}",
                shown(&node.key.id),
                self.nodes.where_is(first)
            )));
        }
        let (bare, extension) = usual.rsplit_once('.').expect("a note's path");
        let others = (self.nodes.namesakes(&node.key.id).count() + 1..).map(|rank| match rank {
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

        let category = &self.settings.category;
        let head = markdown::note(&node, &path, category, &mut self.report.renamer());
        self.heads.push(head.as_bytes())?;
        let title = node.title.as_deref().filter(|_| self.settings.has_labels);
        let known = Known {
            link: markdown::link(&path, title.unwrap_or_default()).into(),
            path: path.into(),
            place,
            space,
            is_implied,
        };
        Ok(Ok(self.nodes.add(node.key.id, known)))
    }

    /// The verb of an edge that gives none: the user's, or else the one in the file's name.
    fn implied_verb(&self, edge: &Edge) -> &str {
        let label = &self.inputs[self.file as usize].label;
        // As in `Person_knows_Person.csv`.
        let middle = (self.stem.strip_prefix(&*edge.from.space))
            .and_then(|rest| rest.strip_suffix(&*edge.to.space))
            .map(|verb| verb.trim_matches(['_', '-']));
        let choices = [label, middle.unwrap_or(&self.stem), &self.settings.verb];
        choices
            .into_iter()
            .find(|verb| !verb.is_empty())
            .unwrap_or_default()
    }

    fn add_edge(&mut self, edge: &Edge, place: Place) -> Outcome<()> {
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
        if edge.is_undirected {
            self.notice(read::UNDIRECTED);
        }
        let ending = (self.endings).of(&edge.attributes, &mut self.report.renamer());
        let waiting = Waiting {
            place,
            is_loose: edge.is_loose,
            ends: [&edge.from, &edge.to].map(|end| (&*end.space, &*end.id)),
            verb: &self.verb.1,
            ending,
        };
        waiting.pack(&mut self.record);
        self.edges.push(&self.record).map(Ok)
    }

    /// The node of an end, which is made if the files need not have it.
    fn end(&mut self, edge: &Waiting, side: usize, has_nodes: bool) -> Outcome<u32> {
        let (space, id) = edge.ends[side];
        match self.nodes.find(space, id, edge.is_loose).transpose() {
            Some(found) => Ok(found),
            None if has_nodes && !edge.is_loose => {
                let among = if space.is_empty() { "" } else { " in " };
                Ok(Err(format!(
                    "no node{among}{space} has the id {}",
                    shown(id)
                )))
            }
            None => {
                self.notice("nodes that only edges name, made with no fields");
                let mut node = Node::default();
                (node.key.space, node.key.id) = (space.into(), id.into());
                self.add_node(node, edge.place, true)
            }
        }
    }

    /// Sorts the edges' lines into the bins of the nodes that they leave.
    fn bind_edges(&mut self) -> io::Result<Bins> {
        let (mut bins, mut edges) = (Bins::new()?, self.edges.records()?);
        let has_nodes = !self.nodes.all.is_empty();
        loop {
            let records = edges.take(EDGES_AT_ONCE)?;
            if records.is_empty() {
                return Ok(bins);
            }
            // Finding a node is mostly a wait for memory, so it is done across cores. An edge
            // that fails, or that makes a node, is left to this thread.
            let (nodes, known) = (&self.nodes, self.nodes.all.len());
            let bind = |record: &&[u8]| {
                let edge = Waiting::unpack(record);
                let find = |(space, id)| nodes.find(space, id, edge.is_loose).ok().flatten();
                let (from, to) = (find(edge.ends[0])?, find(edge.ends[1])?);
                Some((from, edge.line(from, &nodes.all[to as usize])))
            };
            let bound: Vec<_> = records.par_iter().with_min_len(512).map(bind).collect();
            for (record, bound) in records.iter().zip(bound) {
                // A node that an earlier edge has made may have the same id in another space.
                let is_sure = self.nodes.all.len() == known || !self.nodes.has_namesakes();
                let bound = match bound.filter(|_| is_sure) {
                    None => self.bind_edge(&Waiting::unpack(record), has_nodes)?,
                    bound => bound,
                };
                if let Some((from, line)) = bound {
                    bins.add(from as usize / NODES_PER_BIN, &line)?;
                    self.report.edge_count += 1;
                }
            }
        }
    }

    /// The node that an edge leaves and its line, unless it fails.
    fn bind_edge(&mut self, edge: &Waiting, has_nodes: bool) -> io::Result<Option<(u32, Vec<u8>)>> {
        let (from, to) = (self.end(edge, 0, has_nodes)?, self.end(edge, 1, has_nodes)?);
        let line = |from| Ok((from, edge.line(from, &self.nodes.all[to? as usize])));
        let outcome = from.and_then(line);
        Ok(outcome
            .map_err(|why| self.report.fail(edge.place, why))
            .ok())
    }
}
