//! A note's lines, read as claims about a subject.

use notelith_parser::{Millis, Options, parse_date, snake};

use crate::ids::Id;
use crate::notes::claim_index::{lane_of, text_field, valid_period};
use crate::notes::rules::Reading;
use crate::ontology::Ontology;
use crate::proto::FactAction;
use crate::storage::records::{Label, Stamp};

/// An observation or a relation, with the attributes that memory gives a meaning.
#[derive(Clone, Default)]
pub struct Claim {
    pub is_relation: bool,
    /// Empty for the note that holds the line.
    pub subject: String,
    /// The category or the verb, in snake case.
    pub predicate: String,
    /// The value, or the target's name.
    pub object: String,
    pub from: Option<Millis>,
    pub to: Option<Millis>,
    pub action: FactAction,
    /// Set on a withdrawal: the event and the action of the claims that it takes back.
    pub withdraws: Option<(String, FactAction)>,
    /// The value that a correction puts in this one's place, and the one in whose place it puts this.
    pub by: String,
    pub replaces: String,
    pub quote: String,
    /// Its quote does not hold its value.
    pub unsupported: bool,
    pub sub_kind: String,
    pub extractor: String,
    pub line: u32,
}

/// A version of a note, with its claims.
pub struct Holder {
    pub id: Id,
    pub source: String,
    pub path: String,
    pub stamp: Stamp,
    pub lane: String,
    /// Empty unless the note is an event's companion.
    pub event: String,
    pub profile: String,
    pub claims: Vec<Claim>,
}

fn action(word: &str) -> FactAction {
    match word {
        "end" => FactAction::End,
        "correct" => FactAction::Correct,
        "archive" => FactAction::Archive,
        _ => FactAction::Unspecified,
    }
}

impl Claim {
    fn with(mut self, attributes: Vec<(String, String)>, options: &Options) -> Self {
        let (mut event, mut withdrawn) = (String::new(), FactAction::Unspecified);
        for (key, value) in attributes {
            match key.as_str() {
                // An observation has its qualifier for these.
                "valid_from" if self.is_relation => self.from = parse_date(&value, options).ok(),
                "valid_to" if self.is_relation => self.to = parse_date(&value, options).ok(),
                "action" => self.action = action(&value),
                "of" => event = value,
                "of_action" => withdrawn = action(&value),
                "by" => self.by = value,
                "replaces" => self.replaces = value,
                "quote" => self.quote = value,
                "supported" => self.unsupported = value == "false",
                "sub_kind" => self.sub_kind = value,
                "extractor" => self.extractor = value,
                _ => {}
            }
        }
        let is_withdrawal = matches!(self.action, FactAction::Correct | FactAction::Archive);
        self.withdraws = is_withdrawal.then_some((event, withdrawn));
        self
    }
}

impl Holder {
    /// Extracts the claims of a parsed note.
    pub(crate) fn new(
        id: Id,
        (label, stamp): (Label, Stamp),
        reading: Reading,
        ontology: &Ontology,
        options: Options,
    ) -> Self {
        let options = Options {
            written: stamp.written,
            ..options
        };
        let (note, text) = (reading.note, reading.text.as_str());
        let derived = snake(&reading.note_type) == ontology.companion_type;
        let field = |key| text_field(&note, key).filter(|_| derived).map(String::from);
        let (event, profile, lane) = (field("event"), field("profile"), lane_of(&note).into());
        // Every other note is its own evidence.
        let words = |span| match derived {
            true => String::new(),
            false => text.get(span).map_or_else(String::new, str::to_owned),
        };
        let mut claims = Vec::with_capacity(note.observations.len() + note.relations.len());
        for observation in note.observations {
            let (from, to) = valid_period(&observation);
            let claim = Claim {
                subject: observation.subject.unwrap_or_default(),
                predicate: snake(&observation.category.unwrap_or_default()),
                object: observation.value,
                from,
                to,
                quote: words(observation.span),
                line: observation.line,
                ..Claim::default()
            };
            claims.push(claim.with(observation.attributes, &options));
        }
        for relation in note.relations {
            let claim = Claim {
                is_relation: true,
                subject: relation.subject.unwrap_or_default(),
                predicate: snake(&relation.verb.unwrap_or_default()),
                object: relation.target,
                quote: words(line_around(text, relation.span)),
                line: relation.line,
                ..Claim::default()
            };
            claims.push(claim.with(relation.attributes, &options));
        }
        Self {
            id,
            source: label.source.into(),
            path: label.path.into(),
            stamp,
            lane,
            event: event.unwrap_or_default(),
            profile: profile.unwrap_or_else(|| ontology.typed_profile.clone()),
            claims,
        }
    }

    /// The note's source and path, which are all that resolving its links needs.
    pub fn label(&self) -> Label<'_> {
        Label {
            source: &self.source,
            path: &self.path,
            ..Label::default()
        }
    }
}

/// How far a quote reaches on each side of a link. It keeps a line full of links linear.
const QUOTE_MARGIN: usize = 200;

fn line_around(text: &str, link: std::ops::Range<usize>) -> std::ops::Range<usize> {
    let least = text.ceil_char_boundary(link.start.saturating_sub(QUOTE_MARGIN));
    let most = text.floor_char_boundary(link.end + QUOTE_MARGIN);
    let before = text.get(least..link.start).unwrap_or_default();
    let before = before.rsplit(['\n', '\r']).next().unwrap_or_default();
    let before = before.trim_start().trim_start_matches("- ");
    let after = text.get(link.end..most).unwrap_or_default();
    let after = after.split(['\n', '\r']).next().unwrap_or_default();
    link.start - before.len()..link.end + after.trim_end().len()
}
