use notelith_parser::{Data, load_yaml};

use crate::{show, table};

#[test]
fn documents() {
    let describe =
        |text: &str| load_yaml(text).map_or_else(|r| format!("error on {}", r.line), |v| show(&v));
    table(
        describe,
        &[
            ("", "~"),
            ("\u{feff}---\ra: 1\rb: [[c]]\r...\r", "{a: <1>; b: [[<c>]]}"),
            (
                "{\"a\":[1,null,\"\\u00e9\"],\n\t\"b\":{}}",
                "{a: [<1>; ~; <é>]; b: {}}",
            ),
            ("{\"a\": \"\\ud83c\\udf31\"}", "{a: <🌱>}"),
            (
                "- &p {a: 1, b: 2}\n- <<: [*p, {a: 9, c: 3}]\n  b: 4",
                "[{a: <1>; b: <2>}; {b: <4>; a: <1>; c: <3>}]",
            ),
            ("a: 1\nb: 2\na: 3", "error on 3"),
            ("a: 1\nb: @c", "error on 2"),
            ("a: 1\n---\nb: 2", "error on 3"),
            ("a: &x [*x]", "error on 1"),
            ("a: 1\n<<: 2", "error on 2"),
        ],
    );
}

#[test]
fn values_know_their_lines() {
    let Data::Map(entries) = load_yaml("# é\na:\n  - b\n\n  - c\n").unwrap().data else {
        panic!()
    };
    let Data::List(items) = &entries[0].value.data else {
        panic!()
    };
    assert_eq!([entries[0].line, items[0].line, items[1].line], [2, 3, 5]);
}
