#!/usr/bin/env bash
# Fuzzes the parser on one core for SECONDS (default 900), then prints the executions and CPU time.
# It needs `cargo install cargo-fuzz` and a nightly toolchain. Further arguments go to libFuzzer.
# Keep each finding, from rust_parser/fuzz/artifacts, in rust_parser/tests/parser/fuzzed.rs.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
cd "$checkout/rust_parser"
mkdir -p fuzz/corpus/note

# The parser has no unsafe code, so overflow checks and assertions find more than a sanitiser would.
options=(--sanitizer none --debug-assertions note)
cargo +nightly fuzz build "${options[@]}"
time cargo +nightly fuzz run "${options[@]}" \
    fuzz/corpus/note "$checkout/tests/notes/tricky" "$checkout/examples/vault" -- \
    -dict=fuzz/note.dict -max_len=512 -timeout=10 -rss_limit_mb=1024 -print_final_stats=1 \
    -max_total_time="${1:-900}" "${@:2}"
