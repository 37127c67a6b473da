//! The block of YAML or TOML that may open a note.

mod keys;
mod plain;
mod salvage;
mod toml;

pub(crate) use self::keys::unlink;
use self::salvage::Block;
use crate::inline::{Kind, Scanner};
use crate::lines::{self, excerpt};
use crate::reader::Reader;
use crate::{Data, LinkForm, Refusal, Relation, Span, Value, body, links};

/// Fills in all that the frontmatter and the path say, and returns where the body starts.
pub(crate) fn read(reader: &mut Reader, path: &str) -> Result<usize, Refusal> {
    let block = read_block(reader)?.unwrap_or_default();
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
    Ok(reader
        .note
        .frontmatter_span
        .as_ref()
        .map_or(0, |span| span.end))
}

/// Reads the block, and records its span. `None` if the note has none that can be read.
fn read_block(reader: &mut Reader) -> Result<Option<Block>, Refusal> {
    let Some((whole, inside)) = fences(reader.source, reader.only_dashes) else {
        if let Some(open) = unclosed(reader.source) {
            reader.warn(
                open,
                "no `---` line closes the frontmatter; read as text".into(),
            );
        }
        return Ok(None);
    };
    let is_toml = reader.source[whole.clone()].starts_with(TOML_FENCE);
    let entries = match is_toml {
        true => toml::read(reader, inside.clone()),
        false => plain::read(reader.source, reader.lines, inside.clone()),
    };
    let block = match entries {
        Some(entries) => Block {
            entries,
            ..Block::default()
        },
        None if is_toml => return Ok(None),
        None => match salvage::read(reader, inside)? {
            Some(block) => block,
            None => {
                let message =
                    "the block between `---` lines is not YAML keys and values; read as text";
                reader.warn(whole.start, message.into());
                return Ok(None);
            }
        },
    };
    (reader.note.frontmatter_span, reader.note.is_toml) = (Some(whole), is_toml);
    Ok(Some(block))
}

const YAML_FENCE: &str = "---";
const TOML_FENCE: &str = "+++";
/// Ends a YAML document, and so may close the block too.
const YAML_END: &str = "...";

fn is_fence(line: &str, fence: &str) -> bool {
    line.trim_end_matches([' ', '\t']) == fence
}

/// Where a note with no frontmatter starts with a fence and a key, which is no thematic break.
fn unclosed(source: &str) -> Option<usize> {
    let mut lines = lines::split(source, 0..source.len());
    let (open, first) = lines.find(|(_, line)| !line.trim_ascii().is_empty())?;
    let (_, second) = lines.next().filter(|_| is_fence(first, YAML_FENCE))?;
    let key = &second[..salvage::key_colon(second)?];
    (!key.starts_with(['#', '-'])).then_some(open)
}

/// Whether the note's frontmatter has a fence of `+++` or `...`.
pub(crate) fn has_other_fence(source: &str) -> bool {
    fences(source, false) != fences(source, true)
}

/// The block with its fences, and the text between them.
fn fences(source: &str, only_dashes: bool) -> Option<(Span, Span)> {
    let next_line = |at: usize| {
        source[at..]
            .find('\n')
            .map_or(source.len(), |len| at + len + 1)
    };
    let mut lines = lines::split(source, 0..source.len());
    let (open, first) = lines.find(|(_, line)| !line.trim_ascii().is_empty())?;
    let fence = [YAML_FENCE, TOML_FENCE]
        .into_iter()
        .find(|&fence| is_fence(first, fence) && (fence == YAML_FENCE || !only_dashes))?;
    // Under a rule that opens the body, three dots are only prose.
    let mut has_key = false;
    let (close, _) = lines.find(|(_, line)| {
        has_key = has_key || (fence == YAML_FENCE && salvage::key_colon(line).is_some());
        is_fence(line, fence) || (has_key && !only_dashes && is_fence(line, YAML_END))
    })?;
    Some((open..next_line(close), next_line(open)..close))
}

fn add_links(
    reader: &mut Reader,
    scanner: &mut Scanner,
    key: &str,
    value: &Value,
) -> Result<(), Refusal> {
    let text = match &value.data {
        Data::Text(text) if text.contains('[') => text,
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
    if text.contains("](") {
        add_markdown_links(reader, scanner, key, value)?;
    }
    if !text.contains("[[") {
        return Ok(());
    }
    let style = reader.style;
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
        let Some(mut link) = links::wikilink(reader.source, span.clone(), style) else {
            continue;
        };
        if written.len() == decoded.len()
            && text[decoded[index].clone()] != reader.source[span.clone()]
            && let Some(named) = links::wikilink(text, decoded[index].clone(), style)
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

fn add_markdown_links(
    reader: &mut Reader,
    scanner: &mut Scanner,
    key: &str,
    value: &Value,
) -> Result<(), Refusal> {
    let source = reader.source;
    let hints = body::hints_in(source, value.span.clone(), reader.style.dialect);
    scanner.marks.clear();
    scanner.scan(source, value.span.clone(), &hints, &mut |_| None);
    for mark in &scanner.marks {
        if let Some(mut link) = body::markdown_link(source, mark, &hints, reader.style)
            && link.form.is_path()
        {
            if source[value.span.clone()].starts_with('\'') {
                link.target = link.target.replace("''", "'");
            }
            link.verb = Some(key.into());
            link.form = LinkForm::FrontmatterMarkdown;
            reader.add_relation(link, &value.span)?;
        }
    }
    Ok(())
}
