//! A file's lines, with any of the three line ends.

use std::collections::VecDeque;
use std::io::BufRead;

use notelith_parser::Text;
use notelith_parser::limits::NOTE_BYTES;

use crate::Problem;

/// A line without its end.
pub struct Line {
    pub number: u32,
    pub text: String,
}

impl Line {
    /// Whether it is a Markdown code fence, which a table copied from a chat or a page may bring.
    pub fn is_fence(&self) -> bool {
        let language = (self.text.strip_prefix("```")).map(|rest| rest.trim_matches(['`', ' ']));
        language.is_some_and(|name| name.chars().all(char::is_alphanumeric))
    }
}

/// The lines of a text. Those that were read too early can be put back.
pub struct Lines<R> {
    reader: R,
    count: u32,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    after_cr: bool,
    put_back: VecDeque<Line>,
    /// How many lines were not UTF-8.
    pub legacy_count: u32,
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            count: 0,
            after_cr: false,
            put_back: VecDeque::new(),
            legacy_count: 0,
        }
    }

    /// Has these lines come next, in their order.
    pub fn put_back(&mut self, lines: Vec<Line>) {
        lines
            .into_iter()
            .rev()
            .for_each(|line| self.put_back.push_front(line));
    }

    pub fn next(&mut self) -> Result<Option<Line>, Problem> {
        if let Some(line) = self.put_back.pop_front() {
            return Ok(Some(line));
        }
        let mut bytes = Vec::new();
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() && bytes.is_empty() {
                return Ok(None);
            }
            if std::mem::take(&mut self.after_cr) && buffer.first() == Some(&b'\n') {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            bytes.extend(&buffer[..end.unwrap_or(buffer.len())]);
            self.after_cr = end.is_some_and(|at| buffer[at] == b'\r');
            let (is_whole, used) = (
                end.is_some() || buffer.is_empty(),
                end.map_or(buffer.len(), |at| at + 1),
            );
            self.reader.consume(used);
            if bytes.len() > NOTE_BYTES {
                let message = format!("the line is over the limit note_bytes ({NOTE_BYTES})");
                return Err(Problem::at(self.count + 1, message));
            }
            if is_whole {
                break;
            }
        }
        self.count += 1;
        // As in a note, what is not UTF-8 is Windows-1252.
        let mut text = String::from_utf8(bytes).unwrap_or_else(|bad| {
            self.legacy_count += 1;
            Text::readable(bad.as_bytes()).into()
        });
        // Files that were joined may each have brought a byte order mark.
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(Some(Line {
            number: self.count,
            text,
        }))
    }
}
