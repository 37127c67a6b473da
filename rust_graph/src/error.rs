//! The kernel's error type.

use notelith_parser::Refusal;

/// The result of a kernel call.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a kernel call failed.
#[derive(Debug)]
pub enum Error {
    /// The caller's fault. `reason` is the name of an `ErrorReason`.
    Refused {
        reason: &'static str,
        message: String,
        metadata: Vec<(&'static str, String)>,
    },
    /// A stored record is missing or cannot be read.
    Damaged(String),
    /// What `Tables` reported, to be handed back as it is.
    Tables(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// A refusal that concerns the note at `path`.
    pub(crate) fn about(path: &str, reason: &'static str, message: String) -> Self {
        Self::Refused {
            reason,
            message,
            metadata: vec![("path", path.into())],
        }
    }

    /// The error for a file at `path` that the parser refused.
    pub fn unreadable(path: &str, refusal: Refusal) -> Self {
        let place = match (path, refusal.line) {
            ("", _) => String::new(),
            (_, 0) => format!("{path}: "),
            (_, line) => format!("{path}:{line}: "),
        };
        let mut metadata = vec![("path", path.into()), ("line", refusal.line.to_string())];
        metadata.extend(refusal.limit.map(|limit| ("limit", limit.into())));
        Self::Refused {
            reason: match refusal.limit {
                Some(_) => "LIMIT_EXCEEDED",
                None => "UNREADABLE_NOTE",
            },
            message: place + &refusal.message,
            metadata,
        }
    }
}
