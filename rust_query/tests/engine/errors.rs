//! What a mistaken statement is told.

use crate::fixtures::{library, run};

const ERRORS: &str = r"
MATCH (n RETURN n => line 1, column 10: unexpected `RETURN`
MACTH (n) RETURN n => did you mean `MATCH`?
MATCH (n) RETRUN n => did you mean `RETURN`?
MATCH (n) => must end with RETURN
 => the statement is empty
MATCH (book) RETURN boko => column 21: the variable `boko` is not defined here; did you mean `book`?
RETURN tolwer('a') => did you mean `toLower`?
RETURN $who => the parameter `$who` has no value
CALL graph.pagernak() => did you mean `graph.pageRank`?
CALL graph.pageRank() YIELD rank => yields node, score, not `rank`
CALL graph.pageRank({dampng: 1}) => did you mean `damping`?
CALL graph.pageRank({labels: 'boook'}) => did you mean `book`?
MATCH (n) DETACH DELETE n => column 11: DETACH would change the graph, and a statement can only read it
CREATE (n) => write, edit, move or delete the notes instead
MATCH (n) WHERE count(n) > 1 RETURN n => aggregate in WITH or RETURN
MATCH (n) RETURN sum(n.title) => column 22: sum() takes integer, float or duration, not the text
MATCH (n) WITH collect(n) AS a, count(n) AS b RETURN a b => column 56: unexpected `b`
CALL { RETURN 1 AS a } RETURN a => use COLLECT
MATCH (n) RETURN n.title, count(*) GROUP BY n.title => RETURN groups by each column
MATCH (n) WHERE n.title LIKE 'a%' RETURN n => use CONTAINS
SELECT * FROM notes => write MATCH (n)
Ada Lovelace => a statement starts like
RETURN 1 / 0 => division by zero
RETURN 9223372036854775807 + 1 => outside the range of 64 bits
RETURN date() - 7 => use a duration
RETURN date('2026-02-30') => day
RETURN 'a' =~ 'a)|(b' => bad regular expression
MATCH (n) RETURN size((n)-->()) => COUNT {
";

const NOTICES: &str = r"
MATCH (n:boook) RETURN n => no node has the label `boook`; did you mean `book`?
MATCH ()-[:auther]->() RETURN 1 => no relationship has the type `auther`; did you mean `author`?
MATCH (n:book) RETURN n.ratng => no node has the property `ratng`; did you mean `rating`?
MATCH ()-[r]->() RETURN r.snice => no relationship has the property `snice`; did you mean `since`?
MATCH (n) WHERE n.read > '2026' RETURN n => `read` is compared with a value of type text, but its values are of type date; convert with date() or datetime()
";

fn cases(table: &str) -> impl Iterator<Item = (&str, &str)> {
    table.lines().filter_map(|line| line.split_once(" => "))
}

#[test]
fn an_error_names_its_cause() {
    for (text, says) in cases(ERRORS) {
        let error = run(&library(), text).expect_err(text).to_string();
        assert!(error.contains(says), "{text}: {error}");
    }
}

#[test]
fn a_place_counts_lines_and_characters() {
    let error = run(&library(), "EXPLAIN WITH 'é' AS a\nRETURN 'é', b").unwrap_err();
    assert!(
        error.to_string().starts_with("line 2, column 13: "),
        "{error}"
    );
}

#[test]
fn what_can_match_nothing_gets_a_notice() {
    let notices = |text| {
        Vec::from_iter(
            run(&library(), text)
                .unwrap()
                .0
                .notices
                .into_iter()
                .map(|n| n.message),
        )
    };
    for (text, says) in cases(NOTICES) {
        assert_eq!(notices(text), [says]);
    }
    assert!(notices("MATCH (n:book {rating: 1.5})-[r:knows]-() RETURN r.since").is_empty());
}
