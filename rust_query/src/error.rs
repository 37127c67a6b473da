//! Errors and notices, each with its place in the statement.

use std::fmt;

/// The result of anything that can end a statement.
pub type Result<T> = std::result::Result<T, Error>;

/// The cause of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Syntax,
    /// The statement would change the graph.
    Write,
    /// Valid in the language, but not offered here.
    Unsupported,
    /// A variable, parameter, function or procedure that does not exist.
    Undefined,
    /// One name for two things.
    Conflict,
    /// An aggregate where there can be none, or with no clear grouping.
    Aggregation,
    Type,
    /// A value of the right type that cannot be used, or the wrong number of them.
    Argument,
    /// The limit with this name was passed.
    Limit(&'static str),
    /// The host stopped the statement, or one of its procedures failed. The host knows why.
    Interrupted,
}

/// A line and a column of characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub line: u32,
    pub column: u32,
}

impl Place {
    /// The place of a byte offset in `text`.
    pub(crate) fn of(text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        Self {
            line: before.matches('\n').count() as u32 + 1,
            column: line.chars().count() as u32 + 1,
        }
    }
}

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    offset: Option<usize>,
    place: Option<Place>,
    while_running: bool,
}

/// Why a statement failed. It is one pointer wide, because every step returns a `Result`.
#[derive(Debug)]
pub struct Error(Box<Details>);

impl Error {
    /// An error with no place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            offset: None,
            place: None,
            while_running: false,
        }))
    }

    /// An error of the kind `Argument`.
    pub fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Argument, message)
    }

    /// The same error, with advice after its message.
    pub(crate) fn advising(mut self, advice: &str) -> Self {
        self.0.message += &format!("; {advice}");
        self
    }

    /// An error that names a limit and its value.
    pub fn limit(name: &'static str, most: impl fmt::Display, advice: &str) -> Self {
        let message = format!("the statement is over the limit {name} ({most}): {advice}");
        Self::new(ErrorKind::Limit(name), message)
    }

    /// Gives the error a byte offset, unless something nearer to its cause already has.
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Marks an error that the planner found, but in a parameter and not in the statement.
    pub(crate) fn of_data(mut self) -> Self {
        self.0.while_running = true;
        self
    }

    /// Turns the offset into a place in `text`.
    pub(crate) fn placed(mut self, text: &str, while_running: bool) -> Self {
        self.0.place = self.0.offset.map(|offset| Place::of(text, offset));
        self.0.while_running |= while_running;
        self
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where in the statement it is, if it has one place.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }

    /// Whether it arose from the data, and not from reading the statement.
    pub fn while_running(&self) -> bool {
        self.0.while_running
    }

    /// Whether the statement ran out of something, whatever expression it had reached.
    pub(crate) fn is_exhaustion(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Limit(_) | ErrorKind::Interrupted)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Place { line, column }) = self.0.place {
            write!(out, "line {line}, column {column}: ")?;
        }
        out.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl From<jiff::Error> for Error {
    fn from(error: jiff::Error) -> Self {
        Self::argument(error.to_string())
    }
}

/// Something that is probably a mistake, though the statement can run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub message: String,
    pub place: Place,
}

/// `; did you mean …?` with the nearest of `known`, or nothing if none is near.
pub fn suggestion<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    const LONGEST: usize = 80;
    if name.len() > LONGEST {
        return String::new();
    }
    let name = name.to_lowercase();
    let allowed = name.chars().count().div_ceil(3);
    let similar = |own: &&str| own.len().abs_diff(name.len()) <= 4 * allowed;
    let distance = |own: &'k str| (strsim::osa_distance(&name, &own.to_lowercase()), own);
    match known.into_iter().filter(similar).map(distance).min() {
        Some((edits, own)) if edits <= allowed && edits < name.chars().count() => {
            format!("; did you mean `{own}`?")
        }
        _ => String::new(),
    }
}
