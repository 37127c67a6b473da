//! The limits on a statement, and the accounting of its time and memory.

use std::cell::Cell;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::values::Value;

/// The most bytes in a statement.
pub(crate) const STATEMENT_BYTES: usize = 64 << 10;
/// How deep brackets, lists and maps may nest.
pub(crate) const NESTING: usize = 64;
/// How deep an expression's tree may be. A chain of operators is as deep as it is long.
pub(crate) const EXPRESSION_DEPTH: usize = 256;
/// The most clauses in a statement.
pub(crate) const CLAUSES: usize = 128;
/// The most nodes, and the most relationships, in one MATCH.
pub(crate) const PATTERN_SIZE: usize = 64;

/// The limits that no caller can change, by the names that errors give them.
pub const FIXED_LIMITS: [(&str, usize); 4] = [
    ("query_bytes", STATEMENT_BYTES),
    ("query_nesting", NESTING),
    ("query_clauses", CLAUSES),
    ("query_pattern_size", PATTERN_SIZE),
];

/// The units of work between two looks at the clock. One is about the cost of a row.
const CHECK_EVERY: isize = 8192;
/// Reading this many bytes of a value is one unit of work.
const BYTES_PER_UNIT: usize = 32;

/// The limits that a caller can choose.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Rows beyond these are left out, and the outcome says so.
    pub rows: u64,
    pub memory_bytes: usize,
    pub time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            rows: u64::MAX,
            memory_bytes: 256 << 20,
            time: Duration::from_secs(30),
        }
    }
}

thread_local! {
    static CHARGED: Cell<usize> = const { Cell::new(0) };
}

/// Bytes that count against the running statement's memory until this is dropped.
///
/// A statement runs on one thread and its values cannot leave it, so the sum is kept per thread.
#[derive(Debug, Default)]
pub struct Charge(usize, PhantomData<*const ()>);

impl Charge {
    /// A charge of this many bytes.
    pub fn new(bytes: usize) -> Self {
        let mut charge = Self::default();
        charge.set(bytes);
        charge
    }

    /// Changes the number of bytes.
    pub fn set(&mut self, bytes: usize) {
        CHARGED.set(CHARGED.get() - self.0 + bytes);
        self.0 = bytes;
    }

    /// Adds to the number of bytes.
    pub fn add(&mut self, bytes: usize) {
        self.set(self.0 + bytes);
    }

    /// Gives back bytes that were added.
    pub(crate) fn subtract(&mut self, bytes: usize) {
        self.set(self.0 - bytes);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// What a running statement may still use. Every loop whose length depends on data spends from it.
pub struct Budget<'a> {
    limits: Limits,
    started: Instant,
    charged_before: usize,
    until_check: Cell<isize>,
    interrupt: &'a dyn Fn() -> Result<()>,
}

impl<'a> Budget<'a> {
    /// Starts the clock. `interrupt` is called often, and stops the statement by failing.
    pub fn new(limits: Limits, interrupt: &'a dyn Fn() -> Result<()>) -> Self {
        Self {
            limits,
            started: Instant::now(),
            charged_before: CHARGED.get(),
            until_check: Cell::new(CHECK_EVERY),
            interrupt,
        }
    }

    /// Accounts for work worth this many rows, and fails if the statement must stop.
    #[inline]
    pub fn spend(&self, units: usize) -> Result<()> {
        let left = self.until_check.get() - units as isize;
        self.until_check.set(left);
        if left < 0 { self.check() } else { Ok(()) }
    }

    /// Accounts for reading all of a value.
    #[inline]
    pub fn spend_on(&self, value: &Value) -> Result<()> {
        self.spend(1 + value.weight() / BYTES_PER_UNIT)
    }

    #[cold]
    fn check(&self) -> Result<()> {
        self.until_check.set(CHECK_EVERY);
        (self.interrupt)()?;
        if self.started.elapsed() > self.limits.time {
            let advice = "narrow the pattern, join its parts, or bound its paths";
            let seconds = self.limits.time.as_secs_f64();
            return Err(Error::limit("query_seconds", seconds, advice));
        }
        self.reserve(0)
    }

    /// Fails unless this many more bytes would fit.
    pub fn reserve(&self, bytes: usize) -> Result<()> {
        let used = CHARGED.get().saturating_sub(self.charged_before);
        match used.saturating_add(bytes) > self.limits.memory_bytes {
            true => Err(self.out_of_memory()),
            false => Ok(()),
        }
    }

    fn out_of_memory(&self) -> Error {
        let advice = "add a LIMIT, or sort, group and collect fewer rows";
        Error::limit("query_memory_bytes", self.limits.memory_bytes, advice)
    }

    /// Passes on a value that was just made, if it is within the limits.
    ///
    /// Its weight counts a shared part each time it occurs, so that a list of lists of the same
    /// list cannot take little memory and for ever to read.
    #[inline]
    pub fn admit<'v>(&self, value: Value<'v>) -> Result<Value<'v>> {
        if value.weight() == 0 {
            return Ok(value);
        }
        if value.depth() > NESTING {
            return Err(Error::limit(
                "query_nesting",
                NESTING,
                "a value is too deep",
            ));
        }
        if value.weight() > self.limits.memory_bytes {
            return Err(self.out_of_memory());
        }
        self.reserve(0)?;
        self.spend_on(&value)?;
        Ok(value)
    }
}
