use notelith_parser::{LinkForm, LinkOrder, Options};

use crate::{extras, field, list, read, table, try_read};

fn relations(markdown: &str) -> String {
    list(&read(markdown).relations, |r| {
        format!(
            "{}<{}>{}{}{}{}",
            r.verb.as_deref().unwrap_or(""),
            r.target,
            field("heading", &r.heading),
            field("label", &r.label),
            extras(&r.tags, &r.context, &r.subject, &r.attributes),
            if r.attachment { " file" } else { "" },
        )
    })
}

#[test]
fn typed() {
    table(
        relations,
        &[
            (
                "- feeds [[A]] (daily (twice))",
                "feeds<A> context=daily (twice)",
            ),
            ("1. feeds[[A]] ()", "feeds<A>"),
            (
                "- \"fed by\" [[A]]\n- 'fed by' [[B]]",
                "fed by<A>; fed by<B>",
            ),
            (
                "- r:: [[A]]\n- r: [[B]]\n- **r** [[C]]\n- **r:** [[D]]\n- _r_: [[E]]",
                "r<A>; r<B>; r<C>; r<D>; r<E>",
            ),
            (
                "- r [[A]], [[B]] #t (c)",
                "r<A> tags=t context=c; r<B> tags=t context=c",
            ),
            ("- r [[A]] (after [[B]])", "r<A> context=after [[B]]; <B>"),
            (
                "- r [[A]] (one)\n- r [[A]] (two)",
                "r<A> context=one; r<A> context=two",
            ),
            ("- r [[A]] ^id\n- r [[B]] %% why %%", "r<A>; r<B>"),
            (
                "> - r [[A]],\n>   [[B]] (one\n>   two)",
                "r<A> context=one two; r<B> context=one two",
            ),
            (
                "- r [[A]] {subject=[[S]] p=1 from=[[E]]}",
                "r<A> subject=S .p=1 .from=[[E]]; <E>",
            ),
            ("- shows ![[A]]", "shows<A>"),
            ("- gehört_zu [[A]]", "gehört_zu<A>"),
        ],
    );
}

#[test]
fn anything_else_is_untyped() {
    for markdown in [
        "r [[A]]",
        "# r [[A]]",
        "- [[A]] (c)",
        "- fed by [[A]]",
        "- r [[A]].",
        "- r [[A]] (c) (d)",
        "- r [[A]] #12",
        "- r [[A]] #bm:links_to",
        "- [n] [[A]]",
        "- [x] [[A]]",
        "- ![[A]]",
        "- → [[A]]",
        "- 12 [[A]]",
        "- [n] v {subject=[[A]]}",
        "- in prose {k=\"[[A]]\"}",
        "text[^1]\n\n[^1]: [[A]]",
        "> [!tip] See\n> [[A]]",
        "[[open and [[A]]",
        "[[[A]]]",
        "[[A]](b.md)",
        "[[A]]\n\n[A]: b.md",
        "- x\n  - y\n\n  r [[A]]",
    ] {
        assert_eq!(relations(markdown), "<A>", "{markdown}");
    }
}

#[test]
fn targets() {
    table(
        relations,
        &[
            ("[[ A # H | the label ]]", "<A> heading=H label=the label"),
            ("| [[A\\|b]] | [[C|d]] |\n|-|-|", "<A> label=b; <C> label=d"),
            (
                "[[#H]] [[A#^id]] [[A#H#I]]",
                "<> heading=H; <A> heading=^id; <A> heading=H#I",
            ),
            (
                "[[C#]] [[work::A]] [[memory://work/a]]",
                "<C#>; <work::A>; <memory://work/a>",
            ),
            (
                "[[two\nlines]] [[a [[b]] c]] [[Plan [v2]]]",
                "<two lines>; <a [[b]] c>; <Plan [v2]>",
            ),
            (
                "[[$A]] [[B$]] [[5%% a]] [[6%% b]]",
                "<$A>; <B$>; <5%% a>; <6%% b>",
            ),
            (
                "![[a.PNG|90]] ![[Books.base#All]]",
                "<a.PNG> label=90 file; <Books.base> heading=All file",
            ),
            (
                "[[Node.js]] [[garden.beds.north]] [[v1.2]]",
                "<Node.js>; <garden.beds.north>; <v1.2>",
            ),
            (
                "- from [[https://example.org/a|the site]]",
                "from<https://example.org/a> label=the site file",
            ),
            ("![[sow.py]] [[talk.wmv]]", "<sow.py> file; <talk.wmv> file"),
            ("[it]([[A]]) [it]([[B c]])", "<A>; <B c>"),
            ("[[]] [[ ]] [[|a]] [[#]] [[1]](https://example.org)", ""),
        ],
    );
    let link = read("[[C# Basics|it]]").relations.remove(0);
    assert_eq!(link.whole_target.as_deref(), Some("C# Basics"));
    assert_eq!(
        (link.target_span, link.whole_target_span),
        (2..3, Some(2..11))
    );
}

#[test]
fn markdown_links() {
    table(
        relations,
        &[
            (
                "[[W]] [t](a%20b.md?q=1#h%20i)",
                "<a b.md> heading=h i label=t; <W>",
            ),
            (
                "[](../a) [*t*](</b c.md> \"title\")",
                "<../a>; </b c.md> label=*t*",
            ),
            ("[t][r] [r]\n\n[r]: a.md", "<a.md> label=t; <a.md> label=r"),
            (
                "[t](a.pdf) [t](run.py) [t](100%.md)",
                "<a.pdf> label=t file; <run.py> label=t file; <100%.md> label=t",
            ),
            (
                "[t](https://example.org) [t](//host/a) [t](mailto:a@example.org) <https://example.org>",
                "",
            ),
            ("[t]((https://example.org/1))", ""),
            ("[t](#h) [t]() ![t](a.png)", ""),
            ("[t](dir/) ![t](a.md)", "<dir/> label=t; <a.md> label=t"),
        ],
    );
}

#[test]
fn code_comments_maths_and_literals_hide_links() {
    for hidden in [
        "`[[N]]`",
        "`` ` [[N]] ``",
        "```\n[[N]]\n```",
        "    [[N]]",
        "<div>\n[[N]]\n</div>",
        "\\[[N]]",
        "- \\[[N]]",
        "a <!-- [[N]] -->",
        "%% [[N]] [t](n.md) %%",
        "%%\n\n- r [[N]]\n\n# [[N]]\n%%",
        "a %% b\n\n[[N]]\n\nc %%",
        "%%\n\n<div>\n%%",
        "$[[N]]$",
        "$$\n[[N]]\n$$",
        "$$\na\n- [[N]]\n\n$$",
        "- [n] =\"[[N]] [t](n.md)\" {k=\"[[N]]\"}",
    ] {
        assert_eq!(
            relations(&format!("{hidden}\n\n[[A]] %% c %%")),
            "<A>",
            "{hidden}"
        );
    }
    for markdown in [
        "$5 for [[A]] or $6",
        "$5 for [[A]], US$6",
        "` [[A]]",
        "%% [[A]]",
        "50%%\n\n[[A]]\n\n60%%",
        "a %%\n\n[[A]]\n\n```\n%%\n```",
        "- [cost] $$\n- [[A]]\n- [cost] $$",
        "\\\\[[A]]",
        "`%%` [[A]] `%%`",
    ] {
        assert_eq!(relations(markdown), "<A>", "{markdown}");
    }
}

#[test]
fn what_html_swallows_is_a_warning() {
    table(
        |markdown| list(&read(markdown).warnings, |w| w.line.to_string()),
        &[
            (
                "<details>\n<summary>More</summary>\n[[A]] [[B]]\n</details>",
                "3",
            ),
            ("a\n\n<img src=\"a.png\">\n- [size] large", "4"),
            ("<!-- [[N]] --> then [[A]]", "1"),
            ("<!-- never closed\n\n- needs [[A]]", "3"),
            ("<details>\n\n[[A]]\n\n</details>", ""),
            ("<!--\n- [size] [[N]]\n-->\n<!-->", ""),
            (
                "<div data-rows=\"[[1]]\">\n<code>[[N]]</code>\n- [x] done",
                "",
            ),
            ("<PRE>\n[[N]]\n</PRE>\n\n<script>a[[0]]</script>", ""),
            ("%%\n\n<div>[[N]]</div>\n%%", ""),
        ],
    );
}

#[test]
fn frontmatter_links_are_typed_by_their_key() {
    table(
        |yaml| relations(&format!("---\n{yaml}\n---\n")),
        &[
            ("up: \"[[A|a]]\"", "up<A> label=a"),
            ("up: [[A#H]]", "up<A> heading=H"),
            ("up:\n  - [[A, B]]\n  - '[[Bob''s]]'", "up<A, B>; up<Bob's>"),
            ("up: [[A]], [[B]]", "up<A>; up<B>"),
            ("up: [[[A]], \"[[B]]\"]", "up<A>; up<B>"),
            ("team: {lead: \"with [[A]]\"} # [[N]]", "team<A>"),
            (
                "about: |\n  é [[A]]\n  [[B]]\ncover: \"[[c.jpg]]\"",
                "about<A>; about<B>; cover<c.jpg> file",
            ),
            ("title: On [[N]]\nnote: \"\\x5b[N]]\"", ""),
            ("up: \"[[N]]\"\nbm_parse_semantics: no", ""),
        ],
    );
}

#[test]
fn dendron_notes_put_the_label_first() {
    const DENDRON: &str = "---\nid: k3\ncreated: 1700000000000\n---\n";
    table(
        |body| relations(&format!("{DENDRON}{body}")),
        &[
            (
                "[[the beds|garden.beds#north]]",
                "<garden.beds> heading=north label=the beds",
            ),
            (
                "[[beds|dendron://home/garden.beds]]",
                "<garden.beds> label=beds",
            ),
            (
                "![[a.b#h,1:#*]] ![[a.b#h:#i]] ![[a.b#h,2]]",
                "<a.b> heading=h; <a.b> heading=h; <a.b> heading=h",
            ),
            ("[[export.csv]]", "<export.csv>"),
        ],
    );
    assert_eq!(relations("---\nid: 7\n---\n[[A|b]]"), "<A> label=b");
    for (order, frontmatter, target) in [
        (LinkOrder::TargetFirst, DENDRON, "a"),
        (LinkOrder::LabelFirst, "", "b"),
    ] {
        let options = Options {
            link_order: Some(order),
            ..Options::default()
        };
        let note = try_read(&format!("{frontmatter}[[a|b]]"), &options).unwrap();
        assert_eq!(note.relations[0].target, target);
    }
}

#[test]
fn spans_say_what_a_move_rewrites() {
    let text = "---\né: '[[Up|u]]'\n---\nSee ![[ A#h ]] and [é](<b c.md#h>) [x](d(1).md) [r].\n\n\
                - r [[dendron://v/e]] {subject=[[S|s]]}\n\n[r]: f%20g.md 'title'\n";
    let note = read(text);
    let places = list(&note.relations, |r| {
        format!(
            "{} {} {}",
            r.line,
            &text[r.span.clone()],
            &text[r.target_span.clone()]
        )
    });
    assert_eq!(
        places,
        "2 [[Up|u]] Up; 4 [é](<b c.md#h>) b c.md; 4 [x](d(1).md) d(1).md; 4 [r] f%20g.md; \
         4 ![[ A#h ]] A; 6 [[dendron://v/e]] e"
    );
    let forms = [0, 1, 4, 5].map(|at| note.relations[at].form);
    assert_eq!(
        forms,
        [
            LinkForm::Frontmatter,
            LinkForm::Markdown,
            LinkForm::Embed,
            LinkForm::Wikilink
        ]
    );
    let last = &note.relations[5];
    assert_eq!(&text[last.subject_span.clone().unwrap()], "S");
    assert_eq!(
        &text[last.block.clone()],
        "r [[dendron://v/e]] {subject=[[S|s]]}"
    );
}
