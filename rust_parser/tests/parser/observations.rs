use notelith_parser::{Options, parse_date};

use crate::{extras, list, read, table};

fn observations(markdown: &str) -> String {
    list(&read(markdown).observations, |o| {
        let category = o.category.as_deref().unwrap_or("");
        format!(
            "{category}<{}>{}",
            o.content,
            extras(&o.tags, &o.context, &o.subject, &o.attributes)
        )
    })
}

#[test]
fn a_list_item_with_a_category_or_a_hashtag_is_an_observation() {
    table(
        observations,
        &[
            ("- [soil] clay", "soil<clay>"),
            ("1. [ Top Soil ] clay", "Top Soil<clay>"),
            (
                "* [7] Roca\n  + [2031-04-09] sown",
                "7<Roca>; 2031-04-09<sown>",
            ),
            ("- [soil] clay\n- [soil] clay", "soil<clay>; soil<clay>"),
            ("- [soil] clay\n\n  [ph] six", "soil<clay>; ph<six>"),
            ("- [soil] clay\n  -", "soil<clay>"),
            ("- dig in #spring", "<dig in #spring> tags=spring"),
            ("- [] dig #spring", "<dig #spring> tags=spring"),
            ("- [12:04] hello #call", "<[12:04] hello #call> tags=call"),
            (
                "- [see] the [map](https://example.org/m)",
                "see<the [map](https://example.org/m)>",
            ),
            (
                "- [plan] dig\n  then rake #soon (if dry)",
                "plan<dig then rake #soon> tags=soon context=if dry",
            ),
            ("- [owner] [[Ines]] ^who", "owner<[[Ines]]>"),
            ("- [owner] [[Ines]] #bm:links_to", "owner<[[Ines]]>"),
        ],
    );
}

#[test]
fn these_are_not_observations() {
    for markdown in [
        "- [soil]",
        "- [soil]clay",
        "- [] clay",
        "- [f(x)] clay",
        "- C# and F#",
        "- \\[soil] clay",
        "- [ ] dig #soon",
        "- [x] dig #soon",
        "- [X] dig #soon",
        "- [/] dig #soon",
        "- [-] dig",
        "- [1:02:03.5] said",
        "- [0:10 - 0:20] said",
        "- [^1] a footnote",
        "- [map](maps/a.md)",
        "[soil] clay #bed",
        "# Beds #plan",
        "> - [soil] clay",
        "> [!tip] clay",
        "- > [soil] clay",
        "- grows [[Kale]] #winter",
        "- [soil] <!-- unknown -->",
        "---\nbm_parse_semantics: false\n---\n- [soil] clay",
    ] {
        assert_eq!(observations(markdown), "", "{markdown}");
    }
}

#[test]
fn a_context_is_balanced_and_follows_a_blank_and_some_content() {
    table(
        observations,
        &[
            (
                "- [n] wet #bed (in May)",
                "n<wet #bed> tags=bed context=in May",
            ),
            ("- [n] wet (in May) #bed", "n<wet (in May) #bed> tags=bed"),
            ("- [n] wet (in #may)", "n<wet> context=in #may"),
            ("- [n] wet ()", "n<wet> context="),
            ("- [n] call dig(bed)", "n<call dig(bed)>"),
            ("- [n] wet (May (late))", "n<wet> context=May (late)"),
            ("- [n] (alone)", "n<(alone)>"),
            ("- [n] steps a) and b)", "n<steps a) and b)>"),
            (
                "- [n] wet (see `)` and [[A (b]])",
                "n<wet> context=see `)` and [[A (b]]",
            ),
            ("- [n] wet (May) %% check %%", "n<wet> context=May"),
            ("- [n] very <!-- #no --> wet", "n<very wet>"),
        ],
    );
}

#[test]
fn hashtags() {
    table(
        |text| read(text).inline_tags.join(" "),
        &[
            ("#a#b #c/d #e,#f #a", "a b c/d e f"),
            ("#one, #two. #three! (so #four)", "one two three four"),
            ("#c++ #été #庭，后 #v1.2 #2nd", "c++ été 庭 v1.2 2nd"),
            ("#17 #17. #1a2b3c #1A2B3C4D a # b a#b \\#no #!/bin/sh", ""),
            (
                "`a #no` $a #no$ %% #no %% <i title=\"a #no\"> [[A #no]] [l](u \"a #no\")",
                "",
            ),
            (
                "# Beds #plan\n\n- [ ] dig #soon\n\n> #quoted",
                "plan soon quoted",
            ),
            ("a\u{a0}#wide", "wide"),
        ],
    );
}

#[test]
fn a_value_is_the_content_without_its_last_hashtags() {
    table(
        |text| read(text).observations[0].value.clone(),
        &[
            ("- [state] open #a #b (c)", "open"),
            ("- [state] #a is open", "#a is open"),
            ("- [ticket] number #42", "number #42"),
            ("- [state] #open", "#open"),
        ],
    );
}

#[test]
fn attributes() {
    table(
        observations,
        &[
            (
                r#"- [age] 41 #t (c) {p=0.9 q="a \"b\"" subject=[[Ines|her]]}"#,
                r#"age<41 #t> tags=t context=c subject=Ines .p=0.9 .q=a "b""#,
            ),
            (
                "- [age] 41 {subject=[[C# Club]]} ^id",
                "age<41> subject=C# Club",
            ),
            (
                "- [age] 41 {subject=\"Ines\"\n  k=v}",
                "age<41> subject=Ines .k=v",
            ),
            (
                r#"- [cost] $5 `a {q="5$ ` #no {k=v}"}"#,
                "cost<$5 `a> .q=5$ ` #no {k=v}",
            ),
            ("- [set] is {1, 2}", "set<is {1, 2}>"),
            ("- [set] is {}", "set<is {}>"),
            ("- [set] is{k=v}", "set<is{k=v}>"),
            ("- [set] {k=v}", "set<{k=v}>"),
            ("- [set] is {k=v} here", "set<is {k=v} here>"),
            ("- [set] is {k=\"open}", "set<is {k=\"open}>"),
        ],
    );
}

#[test]
fn a_quoted_value_is_only_text() {
    table(
        observations,
        &[
            (
                r#"- [said] @2030 ="a\n#b (c)" #t (d) {k=v}"#,
                "said<a\n#b (c)> tags=t context=d .k=v",
            ),
            (
                r#"- [said] ="\u00e9\ud83c\udf31\ud83c""#,
                "said<é🌱\u{fffd}>",
            ),
            (r#"- [said] ="""#, "said<>"),
            (r#"- [said] ="a" or "b""#, r#"said<="a" or "b">"#),
            (r#"- [said] ="\q""#, r#"said<="\q">"#),
            ("a %% b\n\n- [said] =\"%%\"", "said<%%>"),
        ],
    );
}

#[test]
fn time_qualifiers() {
    let at =
        |date: &str| (!date.is_empty()).then(|| parse_date(date, &Options::default()).unwrap());
    for (qualifier, kind, from, until) in [
        ("@2031-04-09", "valid", "2031-04-09", ""),
        (
            "@2031-04-09T10:00:00.5Z",
            "valid",
            "2031-04-09 10:00:00.500",
            "",
        ),
        ("@occurred:\"April 9, 2031\"", "occurred", "2031-04-09", ""),
        ("@2031", "valid", "2031-01-01", "2032-01-01"),
        ("@valid:1500", "valid", "1500-01-01", "1501-01-01"),
        ("@due:2031-12", "due", "2031-12-01", "2032-01-01"),
        (
            "@effective[2031-04-09,2031-05-01)",
            "effective",
            "2031-04-09",
            "2031-05-01",
        ),
        (
            "@(2031-04-09, 2031-05]",
            "valid",
            "2031-04-10",
            "2031-06-01",
        ),
        ("@[,2031)", "valid", "", "2031-01-01"),
        ("@[\"May 1, 2031\",)", "valid", "2031-05-01", ""),
        ("@yesterday", "valid", "1969-12-31", ""),
    ] {
        let observation = read(&format!("- [n] {qualifier} sown"))
            .observations
            .remove(0);
        let period = observation.period.expect(qualifier);
        assert_eq!(
            (period.kind, period.from, period.until),
            (kind, at(from), at(until)),
            "{qualifier}"
        );
        assert_eq!(observation.content, "sown");
    }
    for (content, warnings) in [
        ("@1500 seeds", 0),
        ("@ines said", 0),
        ("@later:2031 sown", 0),
        ("@2031", 0),
        ("@5550001234 rang", 0),
        ("@03/04/2031 sown", 1),
        ("@2031-02-30 sown", 1),
        ("@[2032,2031) sown", 1),
    ] {
        let note = read(&format!("- [n] {content}"));
        let observation = &note.observations[0];
        assert_eq!(
            (&*observation.content, &observation.period),
            (content, &None)
        );
        assert_eq!(note.warnings.len(), warnings, "{content}");
    }
}
