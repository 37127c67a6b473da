//! The manual's examples and figures are the parser's.

use notelith_parser::limits;

use crate::read;

const MANUAL: &str = include_str!("../../../docs/note-format.md");

#[test]
fn its_examples_read_without_warnings() {
    let counts = MANUAL.split("```markdown").skip(1).map(|example| {
        let note = read(example.split("```").next().unwrap());
        (
            note.observations.len(),
            note.relations.len(),
            note.warnings.len(),
        )
    });
    assert_eq!(counts.collect::<Vec<_>>(), [(1, 3, 0), (1, 2, 0)]);
}

#[test]
fn it_lists_every_limit() {
    let manual = MANUAL.replace(',', "");
    for (name, value) in limits::ALL {
        assert!(
            manual.contains(&format!("| `{name}` | {value} |")),
            "{name}"
        );
    }
}
