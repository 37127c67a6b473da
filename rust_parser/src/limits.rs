//! The limits on one note's size and complexity. Each is far above real use, and a refusal names
//! it.

use crate::Refusal;

macro_rules! limits {
    ($($(#[$doc:meta])* $constant:ident, $name:literal = $value:expr;)*) => {
        $($(#[$doc])* pub const $constant: usize = $value;)*

        /// Every limit, under the name that a refusal gives it.
        pub const ALL: &[(&str, usize)] = &[$(($name, $constant)),*];

        /// One of the limits.
        #[derive(Clone, Copy)]
        #[allow(non_camel_case_types)]
        pub(crate) enum Limit {
            $($constant),*
        }
    };
}

limits! {
    /// The size of a note's file, or of a YAML document.
    NOTE_BYTES, "note_bytes" = 16 << 20;
    /// Relations of every form.
    LINKS_PER_NOTE, "links_per_note" = 250_000;
    OBSERVATIONS_PER_NOTE, "observations_per_note" = 250_000;
    /// The text of all a note's relations. Links that share a verb, context or attributes each
    /// hold a copy, so this is not bounded by the note's size.
    RELATION_BYTES, "relation_bytes" = 64 << 20;
    /// Markdown lists and block quotes inside one another, judged by a line's markers and indent.
    BLOCK_DEPTH, "block_depth" = 500;
    /// YAML lists and maps inside one another. A map is three messages deep in the API, and
    /// protobuf decoders stop at 100.
    YAML_DEPTH, "yaml_depth" = 30;
    /// Bytes of memory that anchors and aliases may copy in one document.
    YAML_ALIAS_EXPANSION, "yaml_alias_expansion" = 16 << 20;
}

impl Limit {
    /// The refusal of a note that passes this limit at `line`.
    pub(crate) fn refusal(self, line: u32) -> Refusal {
        let (name, most) = ALL[self as usize];
        Refusal {
            limit: Some(name),
            line,
            message: format!("over the limit {name} ({most})"),
        }
    }

    /// Refuses an amount that is over this limit.
    pub(crate) fn check(self, amount: usize, line: u32) -> Result<(), Refusal> {
        if amount > ALL[self as usize].1 {
            return Err(self.refusal(line));
        }
        Ok(())
    }
}
