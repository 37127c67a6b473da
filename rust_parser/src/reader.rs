//! The note being built, and the limits on what is added to it.

use std::collections::HashSet;

use crate::limits::Limit;
use crate::lines::Lines;
use crate::{LinkOrder, Note, Observation, Options, Refusal, Relation, Span, Warning};

/// Warnings past this many are only counted.
const LISTED_WARNINGS: usize = 1000;

/// The state of one parse: the text, and the note so far.
pub(crate) struct Reader<'a> {
    pub source: &'a str,
    pub lines: &'a Lines,
    pub options: &'a Options,
    pub note: Note,
    pub link_order: LinkOrder,
    /// Off for a note that asks for no observations or relations.
    pub wants_statements: bool,
    relation_bytes: usize,
    unlisted_warnings: usize,
    inline_tags: HashSet<&'a str>,
}

impl<'a> Reader<'a> {
    /// Starts an empty note for this text.
    pub fn new(source: &'a str, lines: &'a Lines, options: &'a Options) -> Self {
        Self {
            source,
            lines,
            options,
            note: Note::default(),
            link_order: options.link_order.unwrap_or(LinkOrder::TargetFirst),
            wants_statements: true,
            relation_bytes: 0,
            unlisted_warnings: 0,
            inline_tags: HashSet::new(),
        }
    }

    /// Adds a warning about the line that holds `offset`.
    pub fn warn(&mut self, offset: usize, message: String) {
        if self.note.warnings.len() < LISTED_WARNINGS {
            let line = self.lines.number(offset);
            self.note.warnings.push(Warning { line, message });
        } else {
            self.unlisted_warnings += 1;
        }
    }

    /// Adds a hashtag of the body, unless the note has it already.
    pub fn add_inline_tag(&mut self, name: Span) {
        let name = &self.source[name];
        if self.inline_tags.insert(name) {
            self.note.inline_tags.push(name.into());
        }
    }

    /// Adds an observation, or refuses the note if it has too many.
    pub fn add_observation(&mut self, observation: Observation) -> Result<(), Refusal> {
        Limit::OBSERVATIONS_PER_NOTE.check(self.note.observations.len() + 1, observation.line)?;
        self.note.observations.push(observation);
        Ok(())
    }

    /// Places a link in the text block that holds it.
    pub fn add_relation(&mut self, mut relation: Relation, block: &Span) -> Result<(), Refusal> {
        relation.line = self.lines.number(relation.span.start);
        relation.block = block.clone();
        let optional = [
            &relation.verb,
            &relation.heading,
            &relation.context,
            &relation.subject,
        ];
        let attributes = relation
            .attributes
            .iter()
            .flat_map(|(key, value)| [key, value]);
        let texts = optional
            .into_iter()
            .flatten()
            .chain(&relation.tags)
            .chain(attributes);
        self.relation_bytes += relation.target.len();
        self.relation_bytes += texts
            .map(|text| size_of::<String>() + text.len())
            .sum::<usize>();
        Limit::RELATION_BYTES.check(self.relation_bytes, relation.line)?;
        Limit::LINKS_PER_NOTE.check(self.note.relations.len() + 1, relation.line)?;
        self.note.relations.push(relation);
        Ok(())
    }

    /// Returns the completed note.
    pub fn finish(mut self) -> Note {
        let warnings = &mut self.note.warnings;
        warnings.sort_by_key(|warning| warning.line);
        if self.unlisted_warnings > 0 {
            let line = warnings.last().map_or(0, |last| last.line);
            let message = format!("{} more warnings are not listed", self.unlisted_warnings);
            warnings.push(Warning { line, message });
        }
        self.note
    }
}
