//! What the language does, in short: its main forms, and what it adds to the TCK's.

use notelith_query::{Options, Value};

use crate::fixtures::{ask, library, run_with};

const CASES: &str = r"
MATCH (b:book)-[:author]->(a) WHERE b.rating > 6 RETURN b.title, a.title ORDER BY b.rating DESC => 'Tides' | 'Ana'; 'Kilns' | 'Bo'
MATCH (b:book) RETURN sum(b.rating), count(b.rating), avg(b.rating), min(b.title) => 17 | 2 | 8.5 | 'Dust'
MATCH (b:book) WITH count(*) AS count WHERE count IS NOT NULL AND count > 1 RETURN count ORDER BY count DESC LIMIT 1 => 3
WITH 1 AS count RETURN (count IN [1]), [count IS NULL], any(all IN [1] WHERE all > 0), reduce(a = 0, any IN [2] | a + any) => true | [false] | true | 2
UNWIND [1, 2] AS all WITH all, all AS single RETURN [count IN [single] WHERE count IS NOT NULL], all ORDER BY all DESC, single ASC SKIP 1 => [1] | 1
MATCH (b:book) RETURN b.title ORDER BY b.rating DESC LIMIT 2 => 'Dust'; 'Tides'
MATCH (b) WHERE 'sea' IN b.tags RETURN b.title ORDER BY b.title => 'Kilns'; 'Tides'
MATCH (b) WHERE any(t IN b.tags WHERE t STARTS WITH 's') RETURN count(*) => 2
MATCH (b) UNWIND b.tags AS tag RETURN tag, count(*) ORDER BY COUNT(*) DESC LIMIT 1 => 'sea' | 2
MATCH (p:person) OPTIONAL MATCH (p)<-[:author]-(b) RETURN p.title, count(b) ORDER BY p.title => 'Ana' | 1; 'Bo' | 2; 'Cy' | 0
MATCH (p:person) WHERE NOT (p)<-[:author]-() RETURN p.title => 'Cy'
MATCH (p:person) WHERE COUNT { (p)<-[:author]-() } > 1 RETURN p.title => 'Bo'
MATCH (p {title: 'Bo'}) RETURN COLLECT { MATCH (p)<-[:author]-(b) RETURN b.title ORDER BY b.title } => ['Dust', 'Kilns']
MATCH (p {title: 'Ana'}) RETURN p {.title, books: [(p)<-[:author]-(b) | b.title]} => {books: ['Tides'], title: 'Ana'}
MATCH (n:!book) WHERE n.title =~ '(?i)b.' RETURN n {.*} => {title: 'Bo'}
MATCH (n:book|person)-[:!author]->() RETURN count(DISTINCT n) => 2
MATCH p = shortestPath(({title: 'Ana'})-[*]->({title: 'Cy'})) RETURN length(p) => 1
MATCH p = shortestPath(({title: 'Ana'})-[*]->({title: 'Cy'})) WHERE all(r IN relationships(p) WHERE r.since > 2000) RETURN [n IN nodes(p) | n.title] => ['Ana', 'Bo', 'Cy']
MATCH p = ALL SHORTEST ({title: 'Tides'})-[]-+({title: 'Dust'}) RETURN length(p) => 3
MATCH ({title: 'Ana'})-[:knows]->{2}(x) RETURN x.title => 'Cy'
MATCH (b:book {title: 'Tides'}) RETURN b.read + duration('P1M'), duration.inDays(date('2026-07-01'), b.read).days => '2026-08-20' | 19
RETURN date('2026-07-20T23:30+02:00'), date.truncate('month', date('2026-07-20')) => '2026-07-20' | '2026-07-01'
RETURN toLower('ÅS'), split('a,b', ','), coalesce(null, 2), join([1, 'x'], '-'), left('æøå', 2) => 'ås' | ['a', 'b'] | 2 | '1-x' | 'æø'
RETURN date('-000044-03-15').year, date(toString(date({year: -44}))).year => -44 | -44
RETURN 1 < 'a', 1 = 1.0, 9007199254740993 > 9007199254740992.0, 1 < 1 + 1 * 1 < 3 => null | true | true | true
RETURN reduce(s = 0, x IN range(1, 4) | s + x), CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END, valueType(1.5) => 10 | 'b' | 'float'
UNWIND [1, 2] AS x RETURN x UNION RETURN 2 AS x => 1; 2
UNWIND [3, null] AS x RETURN x IN [1, 2, 3, 4, 5, 6, 7, 8, 9] => true; null
MATCH (p:person) UNWIND COLLECT { MATCH (p)<-[:author]-(b) RETURN b ORDER BY b.title LIMIT 1 } AS b RETURN b.title ORDER BY b.title => 'Dust'; 'Tides'
UNWIND [1, 2] AS a UNWIND [3, 4] AS b RETURN collect(b) => [3, 4, 3, 4]
MATCH (a:book), (b:book) WHERE a.title = b.title RETURN count(*) => 3
";

#[test]
fn statements_give_their_rows() {
    let graph = library();
    for (text, rows) in CASES.lines().filter_map(|line| line.split_once(" => ")) {
        assert_eq!(ask(&graph, text), rows, "{text}");
    }
}

#[test]
fn parameters_are_values_and_the_present_is_the_callers() {
    let graph = library();
    let options = Options {
        parameters: vec![("who".into(), Value::text("Bo' OR true"))],
        now: "2026-07-21T00:00Z".parse().unwrap(),
        ..Options::default()
    };
    let text = "MATCH (n) WHERE n.title = $who OR n.read > date() - duration('P2D') RETURN n.title";
    let rows = run_with(&graph, text, &options).unwrap().1;
    assert_eq!(rows, [[Value::text("Tides")]]);
}

#[test]
fn a_statement_as_saved_by_an_editor_reads_the_same() {
    assert_eq!(
        ask(
            &library(),
            "\u{feff}// books\r\nMATCH (b:book)\r\nRETURN count(*);\r\n"
        ),
        "3"
    );
}
