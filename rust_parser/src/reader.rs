//! The note being built, and the limits on what is added to it.

use std::collections::HashSet;

use crate::limits::{LINKS_PER_NOTE, Limit};
use crate::lines::Lines;
use crate::links::LinkStyle;
use crate::{
    InlineField, LinkForm, LinkOrder, Note, Observation, Options, Origin, Refusal, Relation, Span,
    Task, Warning,
};

/// Warnings past this many are only counted.
const LISTED_WARNINGS: usize = 1000;

/// The most inline fields, tasks, and links of the minor forms that are read from one note. More are
/// a warning and no refusal, since a store may already hold such a note.
const MOST_EXTRAS: usize = LINKS_PER_NOTE;

/// The state of one parse: the text, and the note so far.
pub(crate) struct Reader<'a> {
    pub source: &'a str,
    pub lines: &'a Lines,
    pub options: &'a Options,
    pub note: Note,
    pub style: LinkStyle,
    /// Off for a note that asks for no observations or relations.
    pub wants_statements: bool,
    pub origin: Origin,
    /// Only `---` lines fence frontmatter.
    pub only_dashes: bool,
    is_cut_short: bool,
    relation_bytes: usize,
    /// How many of the relations have a minor form.
    minor_links: usize,
    is_overfull: bool,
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
            style: LinkStyle {
                order: options.link_order.unwrap_or(LinkOrder::TargetFirst),
                dialect: options.dialect,
            },
            wants_statements: true,
            origin: Origin::New,
            only_dashes: false,
            is_cut_short: false,
            relation_bytes: 0,
            minor_links: 0,
            is_overfull: false,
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
        let count = self.note.observations.len() + 1;
        if let Err(refusal) = Limit::OBSERVATIONS_PER_NOTE.check(count, observation.line) {
            return self.refuse_if_new(refusal);
        }
        self.note.observations.push(observation);
        Ok(())
    }

    /// Refuses a new note. A stored one gets a warning, the first time.
    #[cold]
    fn refuse_if_new(&mut self, refusal: Refusal) -> Result<(), Refusal> {
        if self.origin == Origin::New {
            return Err(refusal);
        }
        if !std::mem::replace(&mut self.is_cut_short, true) {
            self.note.warnings.push(Warning {
                line: refusal.line,
                message: format!("{}; what is past it is not read", refusal.message),
            });
        }
        Ok(())
    }

    /// Adds an inline field, and returns whether there was room for it.
    pub fn add_field(&mut self, field: InlineField) -> bool {
        let has_room = self.has_room(self.note.fields.len(), field.span.start);
        self.note.fields.extend(has_room.then_some(field));
        has_room
    }

    /// Adds a task, and returns whether there was room for it.
    pub fn add_task(&mut self, task: Task) -> bool {
        let has_room = self.has_room(self.note.tasks.len(), task.span.start);
        self.note.tasks.extend(has_room.then_some(task));
        has_room
    }

    fn has_room(&mut self, count: usize, offset: usize) -> bool {
        if count >= MOST_EXTRAS && !std::mem::replace(&mut self.is_overfull, true) {
            self.warn(
                offset,
                format!("fields, tasks or tag links past the first {MOST_EXTRAS} are not read"),
            );
        }
        count < MOST_EXTRAS
    }

    /// Places a link in the text block that holds it.
    pub fn add_relation(&mut self, mut relation: Relation, block: &Span) -> Result<(), Refusal> {
        relation.line = self.lines.number(relation.span.start);
        relation.block = block.clone();
        let is_major = matches!(
            relation.form,
            LinkForm::Wikilink | LinkForm::Embed | LinkForm::Markdown | LinkForm::Frontmatter
        );
        if !is_major || relation.optional {
            if self.has_room(self.minor_links, relation.span.start) {
                self.minor_links += 1;
                self.note.relations.push(relation);
            }
            return Ok(());
        }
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
        let count = self.note.relations.len() - self.minor_links + 1;
        if let Err(refusal) = (Limit::RELATION_BYTES.check(self.relation_bytes, relation.line))
            .and_then(|()| Limit::LINKS_PER_NOTE.check(count, relation.line))
        {
            return self.refuse_if_new(refusal);
        }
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
