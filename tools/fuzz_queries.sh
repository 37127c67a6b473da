#!/usr/bin/env bash
# Fuzzes statements on one core for SECONDS (default 600), then prints the executions and CPU time.
# It needs `cargo install cargo-fuzz` and a nightly toolchain. Further arguments go to libFuzzer.
# Keep each finding, from rust_query/fuzz/artifacts, in rust_query/tests/engine/errors.rs.
set -euo pipefail
cd "$(dirname "$0")/../rust_query"
mkdir -p fuzz/corpus/statement

# The tests' statements are the first inputs.
sed -n 's/^\([A-Z].*\) => .*/\1/p' tests/engine/{language,errors}.rs |
    split -l 1 - fuzz/corpus/statement/example-

# The engine has no unsafe code, so overflow checks find more than a sanitiser would.
options=(--sanitizer none --debug-assertions statement)
cargo +nightly fuzz build "${options[@]}"
time cargo +nightly fuzz run "${options[@]}" -- \
    -dict=fuzz/statement.dict -max_len=512 -timeout=10 -rss_limit_mb=1024 -print_final_stats=1 \
    -max_total_time="${1:-600}" "${@:2}"
