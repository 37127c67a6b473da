use crate::{list, read, table};

#[test]
fn headings() {
    let describe = |text: &str| {
        list(&read(text).headings, |h| {
            format!(
                "{} {} <{}> {}",
                h.line,
                h.level,
                h.text,
                &text[h.span.clone()]
            )
        })
    };
    table(
        describe,
        &[
            (
                "# One *a* ##\n\nTwo\nlines\n---\n",
                "1 1 <One *a*> # One *a* ##; 3 2 <Two lines> Two\nlines\n---",
            ),
            (
                "---\na: b\n---\r\n### Three ^id\r\n",
                "4 3 <Three> ### Three ^id",
            ),
            ("##\ntext", "1 2 <> ##"),
            ("```\n# no\n```\n%%\n# no\n%%\n\n$$\nx\n=\ny\n$$", ""),
        ],
    );
}

#[test]
fn block_ids() {
    let describe = |text: &str| {
        list(&read(text).blocks, |b| {
            format!("{} {} <{}>", b.line, b.id, &text[b.span.clone()])
        })
    };
    table(
        describe,
        &[
            (
                "One\ntwo ^a-1\n\n- item ^b",
                "1 a-1 <One\ntwo ^a-1>; 4 b <item ^b>",
            ),
            ("A table\n\n^c", "1 c <A table\n\n^c>"),
            ("x^2\n\n`a ^b`\n\n- [n] =\"a ^b\"\n\n%% a ^b\n\n%%", ""),
        ],
    );
}

#[test]
fn an_observation_spans_its_item_without_the_marker() {
    let text = "Intro\n\n10. [n] one\n    two (c) {k=v}  \n    - [m] three\n";
    let places = list(&read(text).observations, |o| {
        format!("{} {}", o.line, &text[o.span.clone()])
    });
    assert_eq!(places, "3 [n] one\n    two (c) {k=v}; 5 [m] three");
}
