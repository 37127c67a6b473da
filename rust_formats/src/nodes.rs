//! What an import keeps in memory of its nodes, and the node that an edge's end names.

use notelith_parser::snake;
use rustc_hash::FxHashMap;

use crate::report::Place;
use crate::{Input, shown};

/// One node.
pub struct Known {
    pub path: Box<str>,
    pub link: Box<str>,
    pub place: Place,
    pub space: u32,
    /// Only edges name it.
    pub is_implied: bool,
}

/// The nodes that have been read.
pub struct Nodes<'s> {
    inputs: &'s [Input],
    pub all: Vec<Known>,
    /// The last node with each id.
    ids: FxHashMap<Box<str>, u32>,
    /// The next earlier node that has the same id, for the few that have one.
    earlier: FxHashMap<u32, u32>,
    spaces: Vec<Box<str>>,
}

impl<'s> Nodes<'s> {
    pub fn new(inputs: &'s [Input]) -> Self {
        Self {
            inputs,
            all: Vec::new(),
            ids: FxHashMap::default(),
            earlier: FxHashMap::default(),
            spaces: Vec::new(),
        }
    }

    /// Adds a node, and gives its number.
    pub fn add(&mut self, id: String, node: Known) -> u32 {
        let number = self.all.len() as u32;
        self.all.push(node);
        let namesake = self.ids.insert(id.into(), number);
        self.earlier.extend(namesake.map(|other| (number, other)));
        number
    }

    /// The nodes that have an id, from the last to the first.
    pub fn namesakes(&self, id: &str) -> impl Iterator<Item = u32> {
        let earlier = |at: &u32| self.earlier.get(at).copied();
        std::iter::successors(self.ids.get(id).copied(), earlier)
    }

    /// Whether any two nodes have one id.
    pub fn has_namesakes(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// A node's file and line, for a message.
    pub fn where_is(&self, node: u32) -> String {
        let (file, line) = self.all[node as usize].place;
        format!("{}:{line}", self.inputs[file as usize].path.display())
    }

    /// The number of an id space.
    pub fn space(&mut self, name: &str) -> u32 {
        let known = self.spaces.iter().position(|own| **own == *name);
        known.unwrap_or_else(|| {
            self.spaces.push(name.into());
            self.spaces.len() - 1
        }) as u32
    }

    /// The node that an end names. A space that no node has may be the name of a type.
    pub fn find(&self, space: &str, id: &str, is_loose: bool) -> Result<Option<u32>, String> {
        let is_in_space = |node: &Known| match &*self.spaces[node.space as usize] {
            "" => (node.path.split_once('/')).is_some_and(|(folder, _)| folder == snake(space)),
            own => own == space,
        };
        let fits = |at: &u32| space.is_empty() || is_in_space(&self.all[*at as usize]);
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
}
