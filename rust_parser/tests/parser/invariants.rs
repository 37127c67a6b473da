//! What holds for every file. The seeded tests and the fuzzer both check it.

use notelith_parser::{
    Data, DateOrder, Dialect, Encoding, Entry, LinkForm, LinkOrder, Note, Options, Span, Text,
    Value, limits, load_yaml, nfc, parse, parse_date, permalink, slug, snake,
};

pub fn check(file: &[u8]) {
    let Ok(text) = Text::decode(file) else { return };
    let source = text.as_str();
    assert!(!source.contains('\0'));
    check_names(source.lines().next().unwrap_or_default());
    _ = load_yaml(source);

    // The length picks the options, so that an input is a plain note and nothing more.
    let options = Options {
        date_order: [None, Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst)][file.len() % 3],
        link_order: [None, Some(LinkOrder::LabelFirst)][file.len() / 3 % 2],
        dialect: [
            Dialect::Plain,
            Dialect::Logseq,
            Dialect::Obsidian,
            Dialect::Notion,
        ][file.len() / 6 % 4],
        written: 1_900_000_000_000,
    };
    let note = match parse("dir/Note.md", &text, &options) {
        Ok(note) => note,
        Err(refusal) => {
            let known = |&(name, _): &(&str, usize)| refusal.limit == Some(name);
            assert!(limits::ALL.iter().any(known), "{refusal:?}");
            return;
        }
    };
    assert!(!note.title.is_empty() && !note.permalink.is_empty());
    check_places(&note, &text, file);
    check_line_ends(&note, source, &options);
}

fn check_names(name: &str) {
    _ = (snake(name), slug(name));
    _ = parse_date(name, &Options::default());
    assert!(!permalink(name).is_empty());
    assert_eq!(nfc(&nfc(name)), nfc(name));
}

/// Edits and moves cut the file at these spans, and findings name these lines.
fn check_places(note: &Note, text: &Text, file: &[u8]) {
    let source = text.as_str();
    let line_ends: Vec<usize> = (source.match_indices(['\n', '\r']))
        .filter(|&(at, _)| !source[at..].starts_with("\r\n"))
        .map(|(at, _)| at)
        .collect();
    let line_of = |offset: usize| line_ends.partition_point(|&end| end < offset) as u32 + 1;
    let whole = 0..source.len();
    let within = |inner: &Span, outer: &Span| {
        assert!(source.get(inner.clone()).is_some(), "{inner:?} is no span");
        assert!(
            outer.start <= inner.start && inner.end <= outer.end,
            "{inner:?} is outside {outer:?}"
        );
        let bytes = &file[text.byte_offset(inner.start)..text.byte_offset(inner.end)];
        if text.encoding() == Encoding::Utf8 && inner.len() < 256 {
            let kept = bytes.iter().filter(|&&byte| byte != 0);
            assert!(kept.eq(source[inner.clone()].as_bytes()), "{inner:?} moved");
        }
    };
    let starts_on = |line: u32, span: &Span| assert_eq!(line, line_of(span.start), "{span:?}");

    let head = note.frontmatter_span.clone().unwrap_or(0..0);
    let body = head.end..source.len();
    within(&head, &whole);
    for entry in &note.frontmatter {
        within(&entry.span, &head);
        starts_on(entry.line, &entry.span);
        each_value(&entry.value, &mut |value| within(&value.span, &head));
    }
    for observation in &note.observations {
        within(&observation.span, &body);
        starts_on(observation.line, &observation.span);
        if let Some(period) = &observation.period
            && let (Some(from), Some(until)) = (period.from, period.until)
        {
            assert!(from < until, "{period:?}");
        }
    }
    for heading in &note.headings {
        within(&heading.span, &body);
        starts_on(heading.line, &heading.span);
        assert!((1..=6).contains(&heading.level));
    }
    for field in &note.fields {
        within(&field.span, &body);
        within(&field.value_span, &field.span);
        starts_on(field.line, &field.span);
    }
    for task in &note.tasks {
        within(&task.span, &body);
        within(&task.marker_span, &task.span);
        starts_on(task.line, &task.span);
    }
    for block in &note.blocks {
        within(&block.span, &body);
    }
    for relation in &note.relations {
        let in_head = relation.form.is_in_frontmatter();
        let part = if in_head { &head } else { &body };
        within(&relation.block, part);
        within(&relation.span, &relation.block);
        // A Markdown link's target may stand in a definition elsewhere.
        let defined = relation.form.is_path() || relation.form == LinkForm::Id;
        let link = if defined { part } else { &relation.span };
        within(&relation.target_span, link);
        (relation.whole_target_span.iter()).for_each(|span| within(span, link));
        (relation.subject_span.iter()).for_each(|span| within(span, &relation.block));
        (relation.defined_span.iter()).for_each(|span| within(span, part));
        starts_on(relation.line, &relation.span);
    }
    for warning in &note.warnings {
        assert!(warning.line <= line_of(source.len()), "{warning:?}");
    }
}

fn each_value(value: &Value, visit: &mut dyn FnMut(&Value)) {
    visit(value);
    match &value.data {
        Data::List(items) => items.iter().for_each(|item| each_value(item, visit)),
        Data::Map(entries) => entries.iter().for_each(|e| each_value(&e.value, visit)),
        Data::Null | Data::Text(_) => {}
    }
}

/// An editor or git may change every line end, and the note still says the same.
fn check_line_ends(note: &Note, source: &str, options: &Options) {
    // A second byte order mark would become the first.
    if source.contains('\r') || source.starts_with('\u{feff}') {
        return;
    }
    let expected = meaning(note);
    for line_end in ["\r\n", "\r"] {
        let changed = source.replace('\n', line_end);
        if let Ok(text) = Text::decode(changed.as_bytes())
            && let Ok(other) = parse("dir/Note.md", &text, options)
        {
            assert_eq!(meaning(&other), expected, "under {line_end:?}");
        }
    }
}

/// All that a note says, without offsets.
fn meaning(note: &Note) -> Note {
    fn clear_entries(entries: &mut [Entry]) {
        for entry in entries {
            entry.span = 0..0;
            clear(&mut entry.value);
        }
    }
    fn clear(value: &mut Value) {
        value.span = 0..0;
        match &mut value.data {
            Data::List(items) => items.iter_mut().for_each(clear),
            Data::Map(entries) => clear_entries(entries),
            Data::Null | Data::Text(_) => {}
        }
    }
    let mut note = note.clone();
    note.frontmatter_span = None;
    note.warnings.clear();
    clear_entries(&mut note.frontmatter);
    note.observations.iter_mut().for_each(|o| o.span = 0..0);
    note.headings.iter_mut().for_each(|h| h.span = 0..0);
    note.blocks.iter_mut().for_each(|b| b.span = 0..0);
    for r in &mut note.relations {
        (r.span, r.target_span, r.block) = (0..0, 0..0, 0..0);
        (r.whole_target_span, r.subject_span, r.defined_span) = (None, None, None);
    }
    for field in &mut note.fields {
        (field.span, field.value_span) = (0..0, 0..0);
    }
    for task in &mut note.tasks {
        (task.span, task.marker_span) = (0..0, 0..0);
    }
    note
}
