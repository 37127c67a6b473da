//! Block structure against the examples of the CommonMark specification.

use crate::read;

const SPEC: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../shared/data/commonmark-spec.txt"
);
const FENCE: &str = "````````````````````````````````";

/// For each `word` in the HTML, whether it is inside `<code>`.
fn in_code(html: &str, word: &str) -> Vec<bool> {
    let is_code = |before: &str| before.rfind("<code") > before.rfind("</code>");
    html.match_indices(word)
        .map(|(at, _)| is_code(&html[..at]))
        .collect()
}

/// Puts a link and a tag in place of one word of an example at a time.
#[test]
fn what_the_specification_renders_as_code_says_nothing() {
    let Ok(spec) = std::fs::read_to_string(SPEC) else {
        eprintln!("skipped: the CommonMark specification is not at {SPEC}");
        return;
    };
    let spec = spec.replace('→', "\t");
    let (mut hidden, mut seen) = (0, 0);
    for example in spec.split(&format!("{FENCE} example\n")).skip(1) {
        let example = example.split(FENCE).next().unwrap();
        let (markdown, html) = example.split_once("\n.\n").unwrap();
        // Raw HTML and link definitions hide text as well, and fences may be frontmatter.
        let is_plain = !markdown.contains(['<', '[', '\\']) && !markdown.starts_with("---");
        let mut words: Vec<&str> = markdown.split(|c: char| !c.is_ascii_alphabetic()).collect();
        words.sort_unstable();
        words.dedup();
        for word in words.into_iter().filter(|word| !word.is_empty()) {
            let places: Vec<usize> = markdown.match_indices(word).map(|(at, _)| at).collect();
            let codes = in_code(html, word);
            if places.len() != codes.len() || markdown.contains("<code") {
                continue;
            }
            for (at, is_code) in places.into_iter().zip(codes) {
                let probed = format!(
                    "{}p [[Probe]] #probe {}\n",
                    &markdown[..at],
                    &markdown[at..]
                );
                let note = read(&probed);
                let says = note.relations.iter().any(|link| link.target == "Probe");
                if is_code {
                    hidden += 1;
                    assert!(
                        !says && note.inline_tags.is_empty() && note.observations.is_empty(),
                        "{probed}"
                    );
                } else if is_plain {
                    seen += 1;
                    assert!(says, "{probed}");
                }
            }
        }
    }
    assert!(
        hidden > 100 && seen > 400,
        "{hidden} words in code, {seen} outside it"
    );
}
