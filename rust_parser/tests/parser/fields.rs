//! Inline fields and tasks.

use notelith_parser::{Dialect, Note};

use crate::{list, read, read_as, table, targets};

fn fields(note: &Note) -> String {
    list(&note.fields, |field| {
        format!("{}={}", field.key, field.value)
    })
}

fn tasks(note: &Note) -> String {
    list(&note.tasks, |task| {
        let tags: String = task.tags.iter().map(|tag| format!(" #{tag}")).collect();
        let fields: String = task
            .fields
            .iter()
            .map(|(k, v)| format!(" {k}={v}"))
            .collect();
        let due = task
            .due
            .map_or(String::new(), |due| format!(" @{}", due / 86_400_000));
        format!(
            "{} {:?} <{}>{tags}{fields}{due}",
            task.line, task.status, task.text
        )
    })
}

#[test]
fn fields_have_three_forms() {
    table(
        |text| fields(&read(text)),
        &[
            (
                "pages:: 300\nRead on:: a train",
                "pages=300; Read on=a train",
            ),
            ("Felt [mood:: calm] and (by:: me) so.", "mood=calm; by=me"),
            ("- **Bold key**:: x ^id", "Bold key=x"),
            ("> [!info]\n> size:: big %% really %%", "size=big"),
            (
                "empty::\nrating::5\nstate::open\nup::[[A]]",
                "empty=; rating=5; state=open; up=[[A]]",
            ),
            (
                "[who:: [[A]], [b](B.md)] and [n:: f(x)]",
                "who=[[A]], [b](B.md); n=f(x)",
            ),
            ("[outer:: [inner:: 1]]", "outer=[inner:: 1]"),
            ("| a | [in:: table] |", "in=table"),
            ("größe:: 3\n🎅:: yes", "größe=3; 🎅=yes"),
            ("- [cone] six [mood:: calm]", "mood=calm"),
        ],
    );
}

#[test]
fn code_and_prose_with_two_colons_are_no_fields() {
    for text in [
        "`not:: this`",
        "```\nnot:: this\n```",
        "%% not:: this %%",
        "Use std::vector here.",
        "std::vector is a class.",
        "Call it (std::min) or f(std::max).",
        "[[work::Plan]]",
        "See http://[::1]/ now.",
        "Hello, world:: x",
        "[std::vec](https://example.org)",
        "\\[not:: this]",
        "- [said] =\"[not:: this]\"",
        "# not:: this",
    ] {
        assert_eq!(fields(&read(text)), "", "{text:?}");
    }
}

#[test]
fn a_field_types_the_links_in_its_value() {
    table(
        |text| targets(&read(text)),
        &[
            ("parent:: [[A]]\nsee [[B]]", "parent:A; B"),
            (
                "[[A]] met [with:: [[B]], [c](C.md)] at [[D]]",
                "with:C.md; A; with:B; D",
            ),
            ("- needs:: [[A]] (after [[B]])", "needs:A; needs:B"),
            ("- [ ] call (who:: [[A]])", "who:A"),
        ],
    );
}

#[test]
fn tasks_have_a_status_tags_fields_and_a_due_date() {
    table(
        |text| tasks(&read(text)),
        &[
            (
                "- [ ] a\n  * [x] b\n1. [X] c\n- [/] d\n- [-] e",
                "1 Open <a>; 2 Done <b>; 3 Done <c>; 4 Other <d>; 5 Other <e>",
            ),
            ("> - [ ] quoted ^id\n\n- [ ]", "1 Open <quoted>; 3 Open <>"),
            (
                "- [ ] a #home [due:: 1970-01-03] (p:: 1)",
                "1 Open <a #home [due:: 1970-01-03] (p:: 1)> #home due=1970-01-03 p=1 @2",
            ),
            (
                "- [x] a ⏳ 1970-01-02 📅 1970-01-05",
                "1 Done <a ⏳ 1970-01-02 📅 1970-01-05> due=1970-01-05 scheduled=1970-01-02 @4",
            ),
            (
                "- [ ] a @{1970-01-02}",
                "1 Open <a @{1970-01-02}> due=1970-01-02 @1",
            ),
            (
                "- [ ] a\n  due:: [[1970-01-02]]\n\nother:: 1",
                "1 Open <a due:: [[1970-01-02]]> due=[[1970-01-02]] @1",
            ),
            ("- [ ] a {k=v}", "1 Open <a {k=v}>"),
            ("- [a] b\n- text\n\n  [ ] later\n\n[ ] prose\n- TODO c", ""),
        ],
    );
    assert_eq!(read("- [ ] a [due:: 2026-02-30]").warnings.len(), 1);
}

#[test]
fn logseq_has_markers_and_deadlines() {
    let page = "- TODO glaze #[[big jug]]\n  DEADLINE: <1970-01-03 Sat>\n  owner:: Ana\n\t- DONE wedge\n- CANCELED x\n- TODOS\n  a:: b";
    assert_eq!(
        tasks(&read_as(Dialect::Logseq, page)),
        "1 Open <glaze #[[big jug]]> #big jug due=1970-01-03 owner=Ana @2; 4 Done <wedge>; 5 Other <x>"
    );
}

#[test]
fn a_notion_row_has_its_properties_as_fields() {
    let id = "0123456789abcdef0123456789abcdef";
    let row = format!(
        "# Jug\n\nFull date: May 1, 2025 6:31 AM\nNotes: one\ntwo\nKiln: Big (../Kilns/Big%20{id}.md), Far (https://www.notion.so/Far-{id}?pvs=21)\n\nThen: prose"
    );
    let note = read_as(Dialect::Notion, &row);
    let keys = list(&note.fields, |field| field.key.clone());
    assert_eq!(
        (&*keys, &*note.fields[1].value),
        ("Full date; Notes; Kiln", "one two")
    );
    assert_eq!(note.fields[0].value, "May 1, 2025 6:31 AM");
    assert_eq!(
        targets(&note),
        format!("Kiln:../Kilns/Big {id}.md; Kiln:{id}?")
    );
    assert!(read(&row).fields.is_empty());
}
