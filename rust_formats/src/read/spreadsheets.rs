//! What spreadsheets write besides plain values: rows of totals, and numbers in a locale's form.

use crate::values::{Literal, Value};

/// What the common spreadsheets call a row of totals, in lower case.
const TOTAL_WORDS: [&str; 10] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "ergebnis",
    "totale",
    "totaal",
    "somme",
];

/// The sum of each column so far. A node may well be named Total, so only the sums tell a row of
/// totals from one.
#[derive(Default)]
pub struct Sums {
    sums: Vec<f64>,
    rows: usize,
}

impl Sums {
    /// Adds a row's numbers.
    pub fn add<'v>(&mut self, values: impl ExactSizeIterator<Item = &'v Value>) {
        self.sums.resize(values.len(), 0.0);
        self.rows += 1;
        for (sum, value) in self.sums.iter_mut().zip(values) {
            if let Value::Literal(Literal::Integer | Literal::Float, text) = value {
                *sum += text.parse::<f64>().unwrap_or_default();
            }
        }
    }

    /// `None` unless the row is a word for a total and numbers. Else whether one of those is the
    /// sum of its column, or the count of the rows.
    pub fn are_in(&self, cells: &[String]) -> Option<bool> {
        let mut filled = cells.iter().enumerate().filter(|own| !own.1.is_empty());
        let label = filled.next()?.1.trim_end_matches(':');
        let is_label = |word: &&str| word.eq_ignore_ascii_case(label);
        TOTAL_WORDS.into_iter().find(is_label)?;
        let mut has_sum = false;
        for (at, cell) in filled {
            let (number, sum) = (cell.parse::<f64>().ok()?, self.sums.get(at)?);
            let decimals = cell.split_once('.').map_or(0, |parts| parts.1.len());
            let rounding = 0.501 / 10_f64.powi(decimals as i32);
            has_sum |= (number - sum).abs() <= rounding || number == self.rows as f64;
        }
        Some(has_sum && self.rows > 1)
    }
}

/// Whether a number has three digits after its point, as a German spreadsheet writes thousands.
pub fn may_be_thousands(text: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    text.split_once('.').is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && rest.len() == 3
            && is_digits(whole)
            && is_digits(rest)
    })
}

/// Whether a text looks like a number that was written for people: `1,979`, `1 979`, `3,5`, `$12`.
pub fn is_formatted_number(text: &str) -> bool {
    let is_around = |c: char| "$€£¥%+-−() \u{a0}".contains(c);
    let digits = text.trim_matches(is_around);
    if !digits.starts_with(char::is_numeric) {
        return false;
    }
    let (whole, fraction) = match digits.rsplit_once([',', '.']) {
        Some(parts) if parts.1.len() != 3 => parts,
        _ => (digits, "0"),
    };
    let is_digits = |part: &str| !part.is_empty() && part.chars().all(char::is_numeric);
    let mut groups = whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']);
    // `01234`, and an integer that is too large, are codes.
    !text.bytes().all(|byte| byte.is_ascii_digit())
        && is_digits(fraction)
        && groups.next().is_some_and(is_digits)
        && groups.all(|group| group.len() == 3 && is_digits(group))
}
