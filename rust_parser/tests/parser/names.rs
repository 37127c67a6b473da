use notelith_parser::{is_note_path, nfc, permalink, slug, snake, strip_note_extension};

use crate::table;

#[test]
fn slugs() {
    table(
        slug,
        &[
            ("Beds/North_wall  two.md", "beds/north-wall-two"),
            ("oldGPSLog3Final", "old-gpslog3-final"),
            ("Ines’s and Tom's", "iness-and-toms"),
            ("Cre\u{300}me Straße Émile", "creme-strasse-emile"),
            ("Новый сад", "novyi-sad"),
            ("_x/-y-/(z).markdown", "x/y/z"),
            ("Vue.js.md", "vue.js"),
            ("9% €", "9-eur"),
            ("花园Plan计划，好。", "花园-plan-计划好。"),
            ("庭のメモ", "庭-nomemo"),
            ("しっち コーヒー", "shitsuchi-ko-hi"),
            ("ℹ️ ◽ Єва", "i-ieva"),
            ("서울", "seoul"),
            ("🌱 Seeds ✅", "seeds"),
            ("🌱", ""),
        ],
    );
}

#[test]
fn a_permalink_is_never_empty() {
    table(
        permalink,
        &[
            ("A/B c.md", "a/b-c"),
            ("🌱.md", "1f331"),
            ("a/++.md", "a/2b-2b"),
            ("🌱/a.md", "1f331/a"),
            ("", "note"),
        ],
    );
}

#[test]
fn snake_forms() {
    for name in [
        "WorkItem",
        "Work Item",
        "work-item",
        " work.item",
        "WORK__ITEM",
    ] {
        assert_eq!(snake(name), "work_item");
    }
}

#[test]
fn note_paths() {
    assert!(is_note_path("a/b.MD") && is_note_path("b.markdown"));
    assert!(!is_note_path("a/.md") && !is_note_path("a.md/b") && is_note_path("a.mdx"));
    assert_eq!(strip_note_extension("a.b.md"), "a.b");
    assert_eq!(nfc("e\u{301}"), "é");
}
