//! Prints what each file named on the command line says, one tab-separated line an item.

use notelith_parser::{Options, Text, parse};

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        let bytes = std::fs::read(&path)?;
        let note =
            match Text::decode(&bytes).and_then(|text| parse(&path, &text, &Options::default())) {
                Ok(note) => note,
                Err(refusal) => {
                    println!("refused\t{path}:{}\t{}", refusal.line, refusal.message);
                    continue;
                }
            };
        println!(
            "note\t{path}\t{}\t{:?}\t{:?}",
            note.title, note.declared_type, note.tags
        );
        for tag in &note.inline_tags {
            println!("tag\t{path}\t{tag}");
        }
        for o in &note.observations {
            println!(
                "observation\t{path}:{}\t{:?}\t{}\t{:?}",
                o.line, o.category, o.content, o.context
            );
        }
        for r in &note.relations {
            let kind = if r.attachment {
                "attachment"
            } else {
                "relation"
            };
            let verb = r.verb.as_deref().unwrap_or("-");
            println!(
                "{kind}\t{path}:{}\t{verb}\t{}\t{:?}\t{:?}",
                r.line, r.target, r.heading, r.form
            );
        }
        for warning in &note.warnings {
            println!("warning\t{path}:{}\t{}", warning.line, warning.message);
        }
    }
    Ok(())
}
