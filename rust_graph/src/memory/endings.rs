//! Which value an ending means. People seldom end a fact in the words that began it: "I sold the
//! Volvo" ends "Volvo V60", and "I quit my job" names no value at all.

use crate::memory::reader::Stated;
use crate::proto::FactAction;

/// The value of an ending that names none.
const ANY: &str = "*";

/// Whether a claim is an ending that was read from speech. An amendment repeats its value exactly.
pub fn is_spoken(stated: &Stated) -> bool {
    let claim = &stated.claim;
    claim.action == FactAction::End && !claim.is_relation && claim.extractor != "amendment"
}

/// Whether an ending names no value.
pub fn is_open(ending: &Stated) -> bool {
    ending.key == ANY
}

/// Whether a spoken ending may mean this value: the words of one are all in the other, or it names
/// the value's kind, as "my dog" does.
pub fn may_mean(ending: &Stated, value: &Stated) -> bool {
    let (said, known) = (words(&ending.key), words(&value.key));
    let within =
        |some: &[&str], all: &[&str]| !some.is_empty() && some.iter().all(|w| all.contains(w));
    is_open(ending)
        || within(&said, &known)
        || within(&known, &said)
        || within(&said, &words(&value.claim.sub_kind))
}

/// A value's words, without an English plural's ending.
fn words(value: &str) -> Vec<&str> {
    let words = value.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words
        .map(|word| word.strip_suffix('s').unwrap_or(word))
        .collect()
}
