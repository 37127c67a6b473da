//! Reads the TCK's feature files, and the values in their tables.

use notelith_query::Value;

/// A step: its sentence, and the text or table under it.
#[derive(Clone, Default)]
pub struct Step {
    pub sentence: String,
    pub text: String,
    pub table: Vec<Vec<String>>,
}

pub struct Scenario {
    pub name: String,
    pub steps: Vec<Step>,
}

fn cells(line: &str) -> Vec<String> {
    let line = line
        .replace("\\\\", "\u{1}")
        .replace("\\|", "\u{2}")
        .replace("\\n", "\n");
    let cells = line[1..].split_terminator('|');
    let cell = |cell: &str| {
        cell.trim_matches(' ')
            .replace('\u{1}', "\\")
            .replace('\u{2}', "|")
    };
    cells.map(cell).collect()
}

/// One scenario for each row of an outline's examples.
fn expanded(scenario: Scenario) -> Vec<Scenario> {
    let (examples, steps): (Vec<_>, Vec<_>) =
        (scenario.steps.into_iter()).partition(|s| s.sentence.starts_with("Examples"));
    if examples.is_empty() {
        return vec![Scenario { steps, ..scenario }];
    }
    let rows = (examples.iter()).flat_map(|e| e.table[1..].iter().map(|row| (&e.table[0], row)));
    let example = |(at, (names, row)): (usize, (&Vec<String>, &Vec<String>))| {
        let mut steps = steps.clone();
        for Step {
            sentence,
            text,
            table,
        } in &mut steps
        {
            for text in table.iter_mut().flatten().chain([sentence, text]) {
                for (name, value) in names.iter().zip(row) {
                    *text = text.replace(&format!("<{name}>"), value);
                }
            }
        }
        let name = format!("{} #{}", scenario.name, at + 1);
        Scenario { name, steps }
    };
    rows.enumerate().map(example).collect()
}

pub fn scenarios(feature: &str) -> Vec<Scenario> {
    let (mut found, mut background, mut in_text) = (Vec::<Scenario>::new(), Vec::new(), false);
    for line in feature.lines().map(str::trim) {
        let steps = found
            .last_mut()
            .map_or(&mut background, |scenario| &mut scenario.steps);
        match (line.split([' ', ':']).next().unwrap(), steps.last_mut()) {
            ("\"\"\"", _) => in_text = !in_text,
            (_, Some(step)) if in_text => step.text += &format!("{line}\n"),
            (_, Some(step)) if line.starts_with('|') => step.table.push(cells(line)),
            ("Given" | "And" | "When" | "Then" | "Examples", _) => steps.push(Step {
                sentence: line.into(),
                ..Step::default()
            }),
            ("Scenario", _) => found.push(Scenario {
                name: line.split_once(": ").unwrap().1.into(),
                steps: background.clone(),
            }),
            _ => {}
        }
    }
    found.into_iter().flat_map(expanded).collect()
}

/// Rewrites a cell of an expected result as `fixtures::shown` would write the same value.
pub struct Notation<'t> {
    pub rest: &'t str,
    pub as_bags: bool,
}

impl<'t> Notation<'t> {
    fn eat(&mut self, mark: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(mark);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn word(&mut self) -> &'t str {
        let rest = self.rest.trim_start();
        let end = rest.find(|c: char| " ,:{}[]()".contains(c));
        self.rest = &rest[end.unwrap_or(rest.len())..];
        rest[..end.unwrap_or(rest.len())].trim_matches('`')
    }

    fn until(&mut self, end: &str, item: impl Fn(&mut Self) -> String) -> Vec<String> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self));
            self.eat(",");
        }
        items
    }

    fn element(&mut self, end: &str) -> String {
        let mut labels = Vec::new();
        while self.eat(":") {
            labels.push(format!(":{}", self.word()));
        }
        labels.sort();
        labels.concat() + &self.until(end, Self::value).concat().replace("{}", "")
    }

    pub fn value(&mut self) -> String {
        if self.eat("'") {
            let (mut text, mut chars) = (String::new(), self.rest.chars());
            while let Some(next) = chars.next().filter(|c| *c != '\'') {
                let is_escape = next == '\\' && chars.as_str().starts_with(['\'', '\\']);
                text.push(if is_escape {
                    chars.next().unwrap()
                } else {
                    next
                });
            }
            self.rest = chars.as_str();
            format!("'{text}'")
        } else if self.eat("(") {
            format!("({})", self.element(")"))
        } else if self.eat("[") {
            if self.rest.starts_with(':') {
                return format!("[{}]", self.element("]"));
            }
            let mut items = self.until("]", Self::value);
            if self.as_bags {
                items.sort();
            }
            format!("[{}]", items.join(", "))
        } else if self.eat("{") {
            let entry = |own: &mut Self| (own.word(), own.eat(":"), own.value());
            let mut entries = self.until("}", |own| {
                Some(entry(own))
                    .map(|e| format!("{}\0{}", e.0, e.2))
                    .unwrap()
            });
            entries.sort();
            format!("{{{}}}", entries.join(", ").replace('\0', ": "))
        } else if self.eat("<") {
            let part = |own: &mut Self| match ["<-", "->", "-"].into_iter().find(|m| own.eat(m)) {
                Some(mark) => mark.into(),
                None => own.value(),
            };
            format!("<{}>", self.until(">", part).concat())
        } else {
            match self.word() {
                word if word.parse::<i64>().is_ok() => word.into(),
                word => {
                    (word.parse()).map_or(word.into(), |n: f64| Value::Float(n + 0.0).to_string())
                }
            }
        }
    }
}
