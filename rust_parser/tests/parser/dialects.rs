//! What particular tools write: frontmatter, links, tags and outlines.

use notelith_parser::logseq::PageNaming;
use notelith_parser::{Dialect, Options, Text, parse};

use crate::{list, read, read_as, show, table, targets};

const UUID: &str = "60ab6f5b-4bdc-4ef0-a0f8-6cad9dcad2b2";
const ID: &str = "0123456789abcdef0123456789abcdef";

#[test]
fn toml_frontmatter_gives_what_yaml_does() {
    let note = read(
        "+++\ntitle = \"Slip\"\nn = 0x1F\nup = '[[A]]'\ncreated = 1970-01-02\n[taxonomies]\ntags = [\"clay\"]\n+++\n[[B]]",
    );
    assert_eq!(
        list(&note.frontmatter, |e| format!(
            "{}={}",
            e.key,
            show(&e.value)
        )),
        "title=<Slip>; n=<0x1F>; up=<[[A]]>; created=<1970-01-02>; taxonomies={tags: [<clay>]}"
    );
    assert_eq!(
        (&*note.title, note.created, &*targets(&note)),
        ("Slip", Some(86_400_000), "up:A; B")
    );
    assert!(note.is_toml && note.tags == ["clay"]);
}

#[test]
fn toml_that_cannot_be_read_is_text_with_a_warning() {
    let deep = format!("+++\na = {}{}\n+++\n[[B]]", "[".repeat(40), "]".repeat(40));
    for (text, line) in [("+++\na = 1\nb = oops\n+++\n[[B]]", 3), (&deep, 2)] {
        let note = read(text);
        assert_eq!((note.frontmatter_span, note.warnings[0].line), (None, line));
        assert_eq!(note.relations.last().unwrap().target, "B");
    }
}

#[test]
fn three_dots_close_only_a_block_of_keys() {
    assert_eq!(
        read("---\ntitle: A\n...\n[[B]]\n\n---\n").relations.len(),
        1
    );
    let prose = read("---\n\nWell\n...\n");
    assert!(prose.frontmatter_span.is_none() && prose.warnings.is_empty());
}

#[test]
fn tags_and_aliases_are_read_as_people_write_them() {
    let names = |dialect, text: &str| {
        let note = read_as(dialect, &format!("---\n{text}\n---\n"));
        format!("{} / {}", note.tags.join("|"), note.aliases.join("|"))
    };
    table(
        |text| names(Dialect::Plain, text),
        &[
            ("Tags: [a]\nALIASES: B", "a / B"),
            ("Tags: [a]\ntags: [b]", "b / "),
            ("tags:\nTags: [a]", "a / "),
            ("tags: \"#a #b, c d\"", "a|b|c d / "),
            ("tags: #a #b", "a|b / "),
            ("tags: # to be chosen\ntag: a", " / "),
        ],
    );
    table(
        |text| names(Dialect::Obsidian, text),
        &[("tag: a b", "a|b / "), ("tags: [a b]", "a b / ")],
    );
}

#[test]
fn obsidian_has_its_own_tag_grammar() {
    let text = "#facade #todo:call #done.Next #ana's #a/b-c_d #1984 #y1984 #c++ #né";
    assert_eq!(
        read_as(Dialect::Obsidian, text).inline_tags.join(" "),
        "facade todo done ana a/b-c_d y1984 c né"
    );
    assert_eq!(
        read(text).inline_tags.join(" "),
        "todo:call done.Next ana's a/b-c_d y1984 c++ né"
    );
}

#[test]
fn links_of_every_tool() {
    table(
        |text| targets(&read(text)),
        &[
            (
                "![](Laws%20of%20motion.md#One) ![](a.png) ![](Cog)",
                "Laws of motion.md #One",
            ),
            (
                "---\nsee: \"[a](A%20B.md)\"\nall: ['[b](<Al''s.md>)', \"[w](https://x.org/a.md)\"]\n---\n",
                "see:A B.md; all:Al's.md",
            ),
            ("---\nk: &a \"[[X]]\"\nl: !!str '[[Y]]'\n---\n", "k:X; l:Y"),
            (
                "[[Firing]] [[b|c]] [[d]]\n\n[firing]: k/s.md 'S'\n[b|c]: ../b\n[d]: https://x.org",
                "Firing =k/s.md; b =../b; d",
            ),
            ("[a](guides/) [b](..)", "guides/?; ..?"),
            (
                "[a](S/#1%20rule.md) [b](C#.md#Two) [c](#notes.md) [d](a.md?x=b.md)",
                "S/#1 rule.md; C#.md #Two; a.md",
            ),
            (
                "[a](S/Jug%20(draft%20x.md) and [b](S/1)%20First.md) [c](x)(y.md)",
                "S/Jug (draft x.md; S/1) First.md; x",
            ),
            (
                "[a](g.fb2) ![[g.xyz]] [[g.fb2]] [[Plan.v2]] [[project.alpha]] [b](v1.2) [[c.mdx]]",
                "g.fb2+; v1.2; g.xyz+; g.fb2+; Plan.v2; project.alpha; c.mdx",
            ),
        ],
    );
    table(
        |text| targets(&read_as(Dialect::Obsidian, text)),
        &[(
            "![](Cog) [[g.kra]] [[Node.js]] [[example.com]]\n\n[g.kra]: x.md",
            "Cog; g.kra+; Node.js; example.com",
        )],
    );
}

#[test]
fn what_looks_like_a_link_and_is_none_is_a_warning() {
    let lines = |text: &str| list(&read(text).warnings, |warning| warning.line.to_string());
    table(
        lines,
        &[
            ("a\n\n[x](My Note.md)", "3"),
            ("see [[Plan] now\n\nand [[Other", "1; 3"),
            ("## Tools\n\t- [[Rib]]", "2"),
            ("[up]: [[Plan]]", "1"),
            (
                "a <a href=\"b.md#c\">b</a>\n\n<div>\n[b](b.md)\n</div>",
                "1; 4",
            ),
            ("[[|label]]", "1"),
            (
                "    if [[ -f x ]]; x[[i]]\n\n`[[Plan` [[1], [2]] [[]] [a] (b c.md) <a href=\"https://x.org/a.md\">",
                "",
            ),
        ],
    );
}

#[test]
fn dendron_links_its_hashtags_and_mentions() {
    let body = "Fired #raku with @ana.v. (@bo) a@b.org @scope/pkg `@code` @2026-01-01";
    assert_eq!(
        targets(&read(&format!("---\nid: a\ndesc: ''\n---\n{body}"))),
        "tags.raku?; user.ana.v?; user.bo?"
    );
    assert_eq!(targets(&read(body)), "");
}

#[test]
fn logseq_pages_are_outlines() {
    table(
        |text| targets(&read_as(Dialect::Logseq, &text.replace("ID", UUID))).replace(UUID, "ID"),
        &[
            (
                "## Tools\n\t- [[Rib]]\n\t\t\t\t- [b](B.md)\n\t\t\t\t  \n\t\t\t\t  [[C]]",
                "Rib; B.md; C",
            ),
            (
                "- a\n\t- ```\n\t  - [[No]]\n\t  ```\n\t  [[A]]\n\t- ```\n\t  [[No]]\n\t- [[B]]",
                "A; B",
            ),
            (
                "- #+BEGIN_QUERY\n  [[No]]\n  #+END_QUERY\n- #+BEGIN_NOTE\n  [[A]]\n  #+END_NOTE",
                "A",
            ),
            (
                "- #clay #[[wet clay]] ((ID)) {{embed ((ID))}} `((ID))`",
                "wet clay?; clay?; ((ID)) #^ID; ((ID)) #^ID",
            ),
            ("- [see](((ID))) [also]([[A]])", "A; ((ID)) #^ID"),
            (
                "- jug\n  glaze:: [[Ash]], #celadon\n  tags:: big, [[old]]",
                "glaze:Ash; glaze:celadon?; tags:old; tags:big?",
            ),
            ("- needs:: [[A]] (soon)", "needs:A"),
        ],
    );
}

#[test]
fn logseq_page_properties_name_tag_and_type_the_page() {
    for start in ["", "- "] {
        let indent = " ".repeat(start.len());
        let text = format!(
            "{start}title:: A/B\n{indent}alias:: Wheel, [[x, y]] #z\n{indent}tags:: tool\n{indent}type:: [[Gear]]\n\n- iron\n  id:: {UUID}\n  collapsed:: true\n  alias:: No"
        );
        let note = read_as(Dialect::Logseq, &text);
        assert_eq!(note.names, ["A/B".into(), format!("(({UUID}))")]);
        assert_eq!(note.aliases, ["Wheel", "x, y", "z"]);
        assert!(note.tags == ["tool"] && note.listed_types == ["Gear"]);
        assert_eq!(
            (&*note.title, note.declared_type.as_deref()),
            ("Note", None)
        );
        assert_eq!(targets(&note), "tags:tool?; type:Gear");
        assert_eq!(
            list(&note.fields, |field| field.key.clone()),
            "title; alias; tags; type; alias"
        );
        assert_eq!((&*note.blocks[0].id, note.blocks[0].line), (UUID, 6));
    }
}

#[test]
fn a_quoted_logseq_property_has_no_links_or_tags() {
    let text = "motto:: \"[[A]] #b\"\nsee:: \"so\" [[C]]\n\n- x\n  said:: \"#[[d e]]\"";
    let note = read_as(Dialect::Logseq, text);
    assert_eq!(list(&note.relations, |link| link.target.clone()), "C");
    assert!(note.inline_tags.is_empty());
    assert_eq!(note.fields[0].value, "\"[[A]] #b\"");
}

#[test]
fn logseq_names_a_page_for_its_file() {
    let naming = |title: &str, file: &str, legacy_file_names| PageNaming {
        journal_title_format: title.into(),
        journal_file_format: file.into(),
        legacy_file_names,
    };
    table(
        |path| PageNaming::default().names(path).join(" | "),
        &[
            ("pages/tools___rib%3F.md", "tools/rib?"),
            ("pages/a.b.md", ""),
            ("journals/2026_03_01.md", "Mar 1st, 2026 | 2026-03-01"),
            ("journals/2026_02_30.md", ""),
        ],
    );
    assert_eq!(naming("", "", true).names("a.b%2Fc.md"), ["a.b/c", "a/b/c"]);
    assert_eq!(
        naming("EEEE, dd.MM.yyyy", "yyyyMMdd", false).names("20260312.md")[0],
        "Thursday, 12.03.2026"
    );
    assert_eq!(
        naming("E, do MMMM yy", "", false).names("2026_03_23.md")[0],
        "Mon, 23rd March 26"
    );
}

#[test]
fn notion_names_a_page_without_its_id() {
    let options = Options {
        dialect: Dialect::Notion,
        ..Options::default()
    };
    let text = format!(
        "# Why? A long name\n\n<aside>\n💡 [a](A%20{ID}.md)\n\n</aside>\n\n[b](https://www.notion.so/B-{ID}?pvs=21) [c](https://example.org/{ID})"
    );
    let note = parse(
        &format!("x/Why A long {ID}.md"),
        &Text::decode(text.as_bytes()).unwrap(),
        &options,
    )
    .unwrap();
    assert_eq!(note.names, ["Why? A long name", "Why A long", ID]);
    assert_eq!(targets(&note), format!("A {ID}.md; {ID}?"));
}
