//! The YAML block that may open a note.

mod keys;
mod plain;
mod salvage;

use self::salvage::Block;
use crate::inline::{Kind, Scanner};
use crate::lines::{self, excerpt};
use crate::reader::Reader;
use crate::{Data, LinkForm, Refusal, Relation, Span, Value, links};

/// Fills in all that the frontmatter and the path say, and returns where the body starts.
pub(crate) fn read(reader: &mut Reader, path: &str) -> Result<usize, Refusal> {
    let mut block = Block::default();
    let mut body_start = 0;
    if let Some((whole, yaml)) = fences(reader.source) {
        let found = match plain::read(reader.source, reader.lines, yaml.clone()) {
            Some(entries) => Some(Block {
                entries,
                ..Block::default()
            }),
            None => salvage::read(reader, yaml)?,
        };
        if let Some(found) = found {
            block = found;
            body_start = whole.end;
            reader.note.frontmatter_span = Some(whole);
        } else {
            let message = "the block between `---` lines is not YAML keys and values; read as text";
            reader.warn(whole.start, message.into());
        }
    } else if let Some(open) = unclosed(reader.source) {
        let message = "no `---` line closes the frontmatter; read as text";
        reader.warn(open, message.into());
    }
    for (offset, key) in &block.replaced {
        reader.warn(
            *offset,
            format!("`{}` is given again below; the last counts", excerpt(key)),
        );
    }
    keys::interpret(reader, &block, path);
    if reader.wants_statements {
        let mut scanner = Scanner::default();
        // A title is a name, whatever characters it holds.
        for entry in block.entries.iter().filter(|entry| entry.key != "title") {
            add_links(reader, &mut scanner, &entry.key, &entry.value)?;
        }
    }
    reader.note.frontmatter = block.entries;
    Ok(body_start)
}

fn is_fence(line: &str) -> bool {
    line.trim_end_matches([' ', '\t']) == "---"
}

/// Where a note with no frontmatter starts with a fence and a key, which is no thematic break.
fn unclosed(source: &str) -> Option<usize> {
    let mut lines = lines::split(source, 0..source.len());
    let (open, first) = lines.find(|(_, line)| !line.trim_ascii().is_empty())?;
    let (_, second) = lines.next().filter(|_| is_fence(first))?;
    let key = &second[..salvage::key_colon(second)?];
    (!key.starts_with(['#', '-'])).then_some(open)
}

/// The block with its fences, and the YAML between them.
fn fences(source: &str) -> Option<(Span, Span)> {
    let next_line = |at: usize| {
        source[at..]
            .find('\n')
            .map_or(source.len(), |len| at + len + 1)
    };
    let mut lines = lines::split(source, 0..source.len());
    let (open, first) = lines.find(|(_, line)| !line.trim_ascii().is_empty())?;
    if !is_fence(first) {
        return None;
    }
    let (close, _) = lines.find(|(_, line)| is_fence(line))?;
    Some((open..next_line(close), next_line(open)..close))
}

fn add_links(
    reader: &mut Reader,
    scanner: &mut Scanner,
    key: &str,
    value: &Value,
) -> Result<(), Refusal> {
    let text = match &value.data {
        Data::Text(text) if text.contains("[[") => text,
        Data::List(items) => {
            return items
                .iter()
                .try_for_each(|item| add_links(reader, scanner, key, item));
        }
        Data::Map(entries) => {
            return entries
                .iter()
                .try_for_each(|entry| add_links(reader, scanner, key, &entry.value));
        }
        _ => return Ok(()),
    };
    let order = reader.link_order;
    let mut find = |source: &str, span: Span| -> Vec<Span> {
        scanner.marks.clear();
        scanner.scan(source, span, &[], &mut |_| None);
        let links = scanner
            .marks
            .iter()
            .filter(|mark| mark.kind == Kind::Wikilink);
        links.map(|mark| mark.span.clone()).collect()
    };
    // Places come from the source, and names from the value, in which `''` is one apostrophe.
    let written = find(reader.source, value.span.clone());
    let decoded = find(text, 0..text.len());
    for (index, span) in written.iter().enumerate() {
        let Some(mut link) = links::wikilink(reader.source, span.clone(), order) else {
            continue;
        };
        if written.len() == decoded.len()
            && text[decoded[index].clone()] != reader.source[span.clone()]
            && let Some(named) = links::wikilink(text, decoded[index].clone(), order)
        {
            let Relation {
                span,
                target_span,
                whole_target_span,
                ..
            } = link;
            link = Relation {
                span,
                target_span,
                whole_target_span,
                ..named
            };
        }
        link.verb = Some(key.into());
        link.form = LinkForm::Frontmatter;
        reader.add_relation(link, &value.span)?;
    }
    Ok(())
}
