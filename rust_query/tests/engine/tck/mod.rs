//! Runs the read-only scenarios of the openCypher TCK on a graph in memory.
//!
//! `cargo test -p notelith-query tck -- --nocapture` prints the result for each folder. An expected
//! error must be of the right kind and come in the right phase.

mod features;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use notelith_query::{Error, ErrorKind, MemoryGraph, Options, Procedure, Types, Value};
use regex::Regex;

use crate::fixtures::{Table, execute, public_data, run, run_with, shown};
use features::{Notation, Scenario, Step, scenarios};

/// The scenarios that fail, each with the reason. The test holds that there are no others.
const KNOWN_FAILURES: &str = include_str!("known_failures.txt");

fn literal(text: &str) -> Value<'static> {
    let (_, mut rows) = run(&MemoryGraph::default(), &format!("RETURN {text}")).unwrap();
    rows.remove(0).remove(0)
}

/// A procedure that gives the rows of a table whose first cells are its arguments.
fn procedure<'g>(step: &Step) -> Rc<Procedure<'g>> {
    let form = Regex::new(r"procedure (.*?)\((.*)\) :: \((.*)\)").unwrap();
    let (_, [name, inputs, outputs]) = form.captures(&step.sentence).unwrap().extract();
    let [inputs, outputs] = [inputs, outputs].map(|list| {
        let pairs = list.split(", ").filter_map(|each| each.split_once(" :: "));
        Vec::from_iter(pairs.map(|(name, types)| match types {
            "STRING?" => (name, Types::TEXT),
            "INTEGER?" => (name, Types::INT),
            "FLOAT?" => (name, Types::FLOAT),
            _ => (name, Types::NUMBER),
        }))
    });
    let rows = step.table.iter().skip(1);
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.iter().map(|cell| literal(cell)))));
    Procedure::new(name, &inputs, &outputs, move |_, args| {
        let fitting = rows.iter().filter(|row| row[..args.len()] == *args);
        Ok(fitting.flat_map(|row| row[args.len()..].to_vec()).collect())
    })
}

fn check_error(sentence: &str, error: &Error) -> Result<(), String> {
    use ErrorKind::*;
    let kinds: &[ErrorKind] = match sentence.rsplit(' ').next().unwrap() {
        "InvalidArgumentType" | "InvalidArgumentValue" | "MapElementAccessByNonString" | "*" => {
            &[Type]
        }
        "VariableAlreadyBound"
        | "VariableTypeConflict"
        | "ColumnNameConflict"
        | "RelationshipUniquenessViolation" => &[Conflict],
        "UndefinedVariable" | "UnknownFunction" | "ProcedureNotFound" | "MissingParameter"
        | "NoVariablesInScope" => &[Undefined],
        "InvalidAggregation" | "NestedAggregation" | "AmbiguousAggregationExpression" => {
            &[Aggregation]
        }
        "NumberOutOfRange" | "NegativeIntegerArgument" | "InvalidNumberOfArguments" => &[Argument],
        "NonConstantExpression" => &[Argument, Aggregation],
        _ => &[Syntax],
    };
    let wrong_phase = if error.while_running() {
        "compile time"
    } else {
        "runtime"
    };
    match kinds.contains(&error.kind()) && !sentence.contains(wrong_phase) {
        true => Ok(()),
        false => Err(format!("{sentence}, but got {error:?}")),
    }
}

fn check_rows(graph: &MemoryGraph, step: &Step, (outcome, rows): &Table) -> Result<(), String> {
    let as_bags = step.sentence.contains("ignoring element order");
    let expected = |rest: &String| Notation { rest, as_bags }.value();
    let mut wanted = Vec::from_iter(
        step.table
            .iter()
            .skip(1)
            .map(|row| Vec::from_iter(row.iter().map(expected))),
    );
    let found =
        |row: &Vec<Value>| Vec::from_iter(row.iter().map(|value| shown(graph, value, as_bags)));
    let mut found = Vec::from_iter(rows.iter().map(found));
    if !step.sentence.contains("in order") {
        wanted.sort();
        found.sort();
    }
    match wanted == found
        && step
            .table
            .first()
            .is_none_or(|names| *names == outcome.columns)
    {
        true => Ok(()),
        false => Err(format!(
            "wanted {wanted:?}, but got {:?} {found:?}",
            outcome.columns
        )),
    }
}

fn check(root: &Path, scenario: &Scenario) -> Result<(), String> {
    let steps =
        |words: &'static str| (scenario.steps.iter()).filter(move |s| s.sentence.contains(words));
    let mut graph = MemoryGraph::default();
    for name in steps("Given the ").filter_map(|step| step.sentence.split(' ').nth(2)) {
        execute(
            &mut graph,
            &fs::read_to_string(root.join(format!("graphs/{name}/{name}.cypher"))).unwrap(),
        );
    }
    steps("having executed").for_each(|step| execute(&mut graph, &step.text));
    let parameters = steps("parameters are").flat_map(|step| &step.table);
    let options = Options {
        parameters: parameters
            .map(|row| (row[0].clone(), literal(&row[1])))
            .collect(),
        procedures: steps("exists a procedure").map(procedure).collect(),
        ..Options::default()
    };
    let (query, then) = (
        &steps("executing query").next().unwrap().text,
        steps("Then ").next().unwrap(),
    );
    let checked = match (
        run_with(&graph, query, &options),
        then.sentence.contains("raised"),
    ) {
        (Ok(table), false) => check_rows(&graph, then, &table),
        (Err(error), true) => check_error(&then.sentence, &error),
        (Ok(_), true) => Err(format!("{}, but it ran", then.sentence)),
        (Err(error), false) => Err(error.to_string()),
    };
    checked.map_err(|why| format!("{}\n    {why}", query.replace('\n', " ")))
}

fn sorted_entries(folder: PathBuf) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|e| e.unwrap().path()),
    );
    paths.sort();
    paths
}

#[test]
fn the_read_only_scenarios_pass() {
    let Some(root) = public_data("opencypher-tck") else {
        return;
    };
    let writes = Regex::new(r"(?i)\b(CREATE|MERGE|SET|DELETE|REMOVE)\b").unwrap();
    let known = KNOWN_FAILURES
        .lines()
        .filter_map(|line| line.split_once(": "));
    let (known, mut failed) = (Vec::from_iter(known.map(|pair| pair.0)), Vec::new());
    let mut totals = BTreeMap::<String, [usize; 2]>::new();
    let folders = sorted_entries(root.join("features"))
        .into_iter()
        .flat_map(sorted_entries);
    for file in folders.flat_map(sorted_entries) {
        let folder = file
            .parent()
            .unwrap()
            .file_name()
            .unwrap()
            .to_str()
            .unwrap();
        for scenario in scenarios(&fs::read_to_string(&file).unwrap()) {
            let mut queries = scenario
                .steps
                .iter()
                .filter(|s| s.sentence.contains("executing query"));
            if queries.any(|step| writes.is_match(&step.text)) {
                continue;
            }
            let outcome = check(&root, &scenario);
            let in_core = !["temporal", "call"].contains(&folder);
            for name in [folder].into_iter().chain(in_core.then_some("(core)")) {
                let total = totals.entry(name.into()).or_default();
                *total = [total[0] + usize::from(outcome.is_ok()), total[1] + 1];
            }
            if let Err(why) = outcome {
                let words = scenario
                    .name
                    .split(' ')
                    .filter(|word| word.starts_with(['[', '#']));
                let name = format!(
                    "{} {}",
                    file.file_stem().unwrap().display(),
                    String::from_iter(words)
                );
                println!("{name}: {why}");
                failed.push(name);
            }
        }
    }
    for (folder, [passed, all]) in &totals {
        println!("| {folder} | {passed} | {all} |");
    }
    assert_eq!(totals["(core)"][1], 2541);
    failed.retain(|name| !known.contains(&&**name));
    assert_eq!(failed, [""; 0]);
}
