//! A set of nodes, as one bit for each id.

use crate::graph::NodeId;

/// A set of nodes. Testing a member is one load, which is what a label costs in a join.
#[derive(Clone, Debug, Default)]
pub struct NodeSet {
    words: Vec<u64>,
    len: usize,
}

impl NodeSet {
    /// The number of members.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no member.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A number above every member.
    pub fn bound(&self) -> usize {
        self.words.len() * 64
    }

    /// Whether the node is a member.
    #[inline]
    pub fn contains(&self, node: NodeId) -> bool {
        let word = self.words.get(node as usize / 64);
        word.is_some_and(|word| word >> (node % 64) & 1 == 1)
    }

    /// Adds a node, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, node: NodeId) -> bool {
        let at = node as usize / 64;
        if at >= self.words.len() {
            self.words.resize(at + 1, 0);
        }
        let is_new = !self.contains(node);
        self.words[at] |= 1 << (node % 64);
        self.len += usize::from(is_new);
        is_new
    }

    /// Removes a node, if it is a member.
    pub fn remove(&mut self, node: NodeId) {
        if self.contains(node) {
            self.words[node as usize / 64] &= !(1 << (node % 64));
            self.len -= 1;
        }
    }

    /// The members, in order.
    pub fn iter(&self) -> impl Iterator<Item = NodeId> + '_ {
        let (mut words, mut word, mut base) = (self.words.iter(), 0u64, 0u32.wrapping_sub(64));
        std::iter::from_fn(move || {
            while word == 0 {
                (word, base) = (*words.next()?, base.wrapping_add(64));
            }
            let bit = word.trailing_zeros();
            word &= word - 1;
            Some(base + bit)
        })
    }

    /// At most `count` members, spread over the set, and the same ones each time.
    pub(crate) fn sample(&self, count: usize) -> Vec<NodeId> {
        let stride = self.len.div_ceil(count).max(1);
        // An uneven step, so that a set with a period is not sampled at one phase.
        let rank = |nth: usize| nth * stride + nth * 7919 % stride;
        let (mut found, mut before) = (Vec::with_capacity(count), 0);
        for (at, &word) in self.words.iter().enumerate() {
            let after = before + word.count_ones() as usize;
            while rank(found.len()) < after {
                let rest = (before..rank(found.len())).fold(word, |rest, _| rest & (rest - 1));
                found.push(at as u32 * 64 + rest.trailing_zeros());
            }
            before = after;
        }
        found
    }

    fn combined(mut self, other: &Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        let others = other.words.iter().copied().chain(std::iter::repeat(0));
        for (word, other) in self.words.iter_mut().zip(others) {
            *word = combine(*word, other);
        }
        self.len = self.words.iter().map(|w| w.count_ones() as usize).sum();
        self
    }

    /// The members of either set.
    pub fn union(mut self, other: &Self) -> Self {
        if self.is_empty() {
            return other.clone();
        }
        let words = self.words.len().max(other.words.len());
        self.words.resize(words, 0);
        self.combined(other, |a, b| a | b)
    }

    /// The members of both sets.
    pub fn intersection(self, other: &Self) -> Self {
        self.combined(other, |a, b| a & b)
    }

    /// The members that `other` lacks.
    pub fn difference(self, other: &Self) -> Self {
        self.combined(other, |a, b| a & !b)
    }

    /// Whether the sets share a member.
    pub fn intersects(&self, other: &Self) -> bool {
        self.words.iter().zip(&other.words).any(|(a, b)| a & b != 0)
    }
}

impl FromIterator<NodeId> for NodeSet {
    fn from_iter<I: IntoIterator<Item = NodeId>>(nodes: I) -> Self {
        let mut set = Self::default();
        nodes.into_iter().for_each(|node| _ = set.insert(node));
        set
    }
}
