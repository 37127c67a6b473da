//! Any bytes as a note. `tools/fuzz_parser.sh` runs this.

#![no_main]

#[path = "../../tests/parser/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|file: &[u8]| invariants::check(file));
