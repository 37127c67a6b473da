//! Warnings about text that looks like a link and makes no edge.

use super::blocks::Structure;
use crate::inline::NearLink;
use crate::lines;
use crate::reader::Reader;

/// The warning for what the inline scanner found.
pub(super) fn message(near: NearLink) -> &'static str {
    match near {
        NearLink::Unclosed => "no `]]` closes this `[[`, so it is not a link",
        NearLink::SpaceInPath => {
            "a path with a space is not a link: write the space as %20, or put the path in <…>"
        }
        NearLink::HtmlAnchor => "an HTML link to a note is not read: write it as [label](path)",
    }
}

/// Warns of wikilinks that CommonMark took for indented code, or for a link definition.
pub(super) fn warn_of_hidden(reader: &mut Reader, structure: &Structure) {
    let source = reader.source;
    for block in &structure.indented {
        if let Some((at, _)) =
            lines::split(source, block.clone()).find(|(_, line)| has_wikilink(line))
        {
            let message = "links are not read here, since the indent makes it code (the dialect `logseq` reads such outlines)";
            reader.warn(at, message.into());
        }
    }
    let definitions = structure.definitions.values();
    let swallowed = definitions.filter(|(url, _)| url.starts_with("[[") && has_wikilink(url));
    let mut starts: Vec<_> = swallowed.map(|(_, span)| span.start).collect();
    starts.sort_unstable();
    for at in starts {
        reader.warn(
            at,
            "`[label]: [[name]]` defines a link and is not one: drop the colon".into(),
        );
    }
}

/// A name starts with a letter, unlike the shell's `[[ -f x ]]`, and follows no identifier, unlike
/// R's `x[[i]]`.
fn has_wikilink(line: &str) -> bool {
    line.split_once("[[").is_some_and(|(before, after)| {
        after.starts_with(char::is_alphabetic)
            && after.contains("]]")
            && !before.ends_with(char::is_alphanumeric)
    })
}
