use crate::{list, read, show, table};

fn fenced(yaml: &str) -> String {
    format!("---\n{yaml}\n---\n")
}

/// The entries, then `!line` for each warning.
fn entries(markdown: &str) -> String {
    let note = read(markdown);
    let entries = list(&note.frontmatter, |entry| {
        format!("{}: {}", entry.key, show(&entry.value))
    });
    note.warnings
        .iter()
        .fold(entries, |out, warning| format!("{out} !{}", warning.line))
}

#[test]
fn fences() {
    table(
        |text| format!("{:?}", read(text).frontmatter_span),
        &[
            ("---\na: b\n---\nbody", "Some(0..13)"),
            ("\n--- \r\na: b\r\n---", "Some(1..16)"),
            ("---\n---\n", "Some(0..8)"),
            ("---\n# only a comment\n---\n", "Some(0..25)"),
            (" ---\na: b\n---\n", "None"),
            ("----\na: b\n----\n", "None"),
            ("---\na: b\n...\n", "Some(0..13)"),
            ("+++\na = 1\n+++\n", "Some(0..14)"),
        ],
    );
}

#[test]
fn a_block_that_is_never_closed_warns() {
    table(
        entries,
        &[
            ("---\ntitle: A\n\nText.", " !1"),
            ("\n---\r\ntags:\r\n  - a\r\n..\r\n", " !2"),
            ("---\ntitle: A\n----\n", " !1"),
            ("---\nText under a rule.", ""),
            ("---\n\nNote: text under a rule.", ""),
            ("---\n# Plan: part two", ""),
            ("---", ""),
        ],
    );
}

#[test]
fn scalars_keep_their_text() {
    table(
        |yaml| entries(&fenced(yaml)),
        &[
            (
                "a: 007\nb: 2.50\nc: no\nd: 9:15\n1999: 0x1F",
                "a: <007>; b: <2.50>; c: <no>; d: <9:15>; 1999: <0x1F>",
            ),
            ("a:\nb: ~\nc: 'null'\nd: ''", "a: ~; b: ~; c: <null>; d: <>"),
            (
                "a: &x [1, {b: 2}]\nc: *x",
                "a: [<1>; {b: <2>}]; c: [<1>; {b: <2>}]",
            ),
            ("a: 1\nb: 2\na: 3", "b: <2>; a: <3> !2"),
            ("a: [\n  x,\n  y\n]\nb: 1", "a: [<x>; <y>]; b: <1>"),
            ("a: [x,\ny]\nb: \"one\ntwo\"", "a: [<x>; <y>]; b: <one two>"),
            ("a:\tb", "a: <b>"),
        ],
    );
}

#[test]
fn a_bad_value_costs_only_itself() {
    table(
        |yaml| entries(&fenced(yaml)),
        &[
            (
                "a: 1\nby: @ines\nb:\n- 2",
                "a: <1>; by: <@ines>; b: [<2>] !3",
            ),
            ("created: {{date}}\nb: 2", "created: <{{date}}>; b: <2> !2"),
            (
                "a: [1, 2\nb: \"open\nc: 3",
                "a: <[1, 2>; b: <\"open>; c: <3> !2 !3",
            ),
            ("a: &x 1\nb: `2`\nc: *x", "a: <1>; b: <`2`>; c: <1> !3"),
            ("a: *none\nb: 2", "a: <*none>; b: <2> !2"),
            ("a: 1\nstray words\nb: 2", "a: <1>; b: <2> !3"),
            ("due: 2031-14-40\nb: 2", "due: <2031-14-40>; b: <2> !2"),
            (
                "created: soon\nmodified: 03/04/2031",
                "created: <soon>; modified: <03/04/2031> !2 !3",
            ),
        ],
    );
}

#[test]
fn a_block_that_is_not_a_map_is_body() {
    for yaml in [
        "See [[A]].",
        "- r [[A]]",
        "One line.\nThen [[A]].\nNote: last",
    ] {
        let note = read(&fenced(yaml));
        assert_eq!(
            (
                note.frontmatter_span,
                note.relations.len(),
                note.warnings.len()
            ),
            (None, 1, 1),
            "{yaml}"
        );
    }
}

#[test]
fn an_entry_spans_its_key_and_value() {
    for entry in [
        "k: v",
        "k:",
        "'k': \"é \\\" #\"",
        "k: 'it''s'",
        "k: [a, [b]]",
        "k: {a: b}",
        "k: []",
        "k:\n  - a\n  -",
        "k:\n- [a]\n- b: c",
        "k:\n  a:\n    b:",
        "k: |\n  é\n\n  two",
        "k: >-\n  one",
        "k: |",
        "k: one\n  two",
        "k: *x",
        "k: &y\n  - a",
        "k: {{date}}",
        "k: [[A]]",
        "k: [a: b]",
        "k: {a}",
        "k: [a, ]",
    ] {
        for after in ["", "\nz: 1", "\n\n# é\nz: 1"] {
            let text = fenced(&format!("é: &x 1 # é\n{entry}{after}"));
            let found = read(&text).frontmatter.remove(1);
            assert_eq!((found.line, &text[found.span]), (3, entry), "{text:?}");
        }
    }
    let text = fenced("a: \"b\"  # c\nd: [e] # f\ng: # h");
    assert_eq!(
        list(&read(&text).frontmatter, |entry| text[entry.span.clone()]
            .into()),
        "a: \"b\"; d: [e]; g:"
    );
}

#[test]
fn title_and_type() {
    let describe = |yaml: &str| {
        let note = read(&(fenced(yaml) + "# Heading"));
        format!(
            "{}/{}",
            note.title,
            note.declared_type.as_deref().unwrap_or("~")
        )
    };
    table(
        describe,
        &[
            ("title: 007\ntype: Work Item", "007/Work Item"),
            ("title: [a, b]\ntype: [c, d]", "a, b/c, d"),
            ("title: None\ntype: []", "Note/~"),
            ("title: ''\ntype: ''", "Note/~"),
            (
                "title: Plan: part two\ntype:\n  - \"[[Soup]]\"",
                "Plan: part two/Soup",
            ),
            ("title: {{title}}\ntype: {{kind}}", "Note/~"),
        ],
    );
}

#[test]
fn tags_and_aliases() {
    table(
        |yaml| read(&fenced(yaml)).tags.join("|"),
        &[
            ("tags: [a, '#B', 'c, d', null, '', a]", "a|B|c|d|a"),
            ("tags: two words, b", "two words|b"),
            ("tags: '[\"a\", \"b\"]'", "a|b"),
        ],
    );
    table(
        |yaml| read(&fenced(yaml)).aliases.join("|"),
        &[
            ("aliases: ['Roca, Ines', I]", "Roca, Ines|I"),
            ("alias: a, b", "a|b"),
        ],
    );
}

#[test]
fn other_keys() {
    let plain = read("text");
    assert_eq!(
        (&*plain.permalink, plain.permalink_generated),
        ("dir/note", true)
    );
    assert_eq!(
        (plain.lane, plain.locked, plain.created),
        (None, false, None)
    );
    let note = read(&fenced(
        "slug: s/t\nlane: work\nlocked: True\ncreated: 1970-01-02\nupdated: 1700000000000",
    ));
    assert_eq!((&*note.permalink, note.permalink_generated), ("s/t", false));
    assert_eq!((note.lane.as_deref(), note.locked), (Some("work"), true));
    assert_eq!(
        (note.created, note.modified),
        (Some(86_400_000), Some(1_700_000_000_000))
    );
    assert_eq!(
        read(&fenced("slug: s\npermalink: My/Own 1")).permalink,
        "My/Own 1"
    );
}
