//! A link's text as target, heading and label.

use crate::extensions::{ends_as_file, is_attachment_name, is_attachment_path};
use crate::inline::MarkdownLink;
use crate::lines::{trim, unwrap};
use crate::{Dialect, LinkForm, LinkOrder, Relation, Span, logseq, notion};

/// How a note's links are read.
#[derive(Clone, Copy)]
pub(crate) struct LinkStyle {
    pub order: LinkOrder,
    pub dialect: Dialect,
}

impl LinkStyle {
    /// Only Dendron puts the label first.
    pub fn is_dendron(self) -> bool {
        self.order == LinkOrder::LabelFirst
    }
}

/// Stray brackets may come first, as in `[label]((https://…))`.
fn is_web_address(target: &str) -> bool {
    let address = target.trim_start_matches(['(', '[', '<', '"', '\'']);
    address.starts_with("https://") || address.starts_with("http://")
}

/// Reads `[[…]]` or `![[…]]`. `None` if it names nothing.
pub(crate) fn wikilink(source: &str, span: Span, style: LinkStyle) -> Option<Relation> {
    let is_embed = source.as_bytes()[span.start] == b'!';
    let is_dendron = style.is_dendron();
    let inside = span.start + 2 + usize::from(is_embed)..span.end - 2;
    let (mut whole, label) = split_label(source, inside, style.order);
    if let Some(rest) = source[whole.clone()].strip_prefix("dendron://")
        && let Some((_vault, name)) = rest.split_once('/')
    {
        whole.start = whole.end - name.len();
    }
    // A final `#` belongs to the name, as in `[[C#]]`.
    let hash = source[whole.clone()].find('#').map(|at| whole.start + at);
    let hash = hash.filter(|hash| hash + 1 < whole.end);
    let target_span = trim(source, whole.start..hash.unwrap_or(whole.end));
    let heading = hash.and_then(|hash| {
        let heading = source[hash + 1..whole.end].trim();
        let is_range = is_embed && (is_dendron || heading.contains(":#"));
        let heading = if is_range {
            range_start(heading)
        } else {
            heading
        };
        (!heading.is_empty()).then(|| unwrap(heading))
    });
    let target = unwrap(&source[target_span.clone()]);
    if heading.is_none() && matches!(&*target, "" | "#") {
        return None;
    }
    let is_file =
        is_attachment_name(&target, style.dialect) || (is_embed && is_attachment_path(&target));
    Some(Relation {
        // Dendron names are dotted, and Dendron never reaches a file by a wikilink.
        attachment: (is_file && !is_dendron) || is_web_address(&target),
        whole_target: heading.is_some().then(|| unwrap(&source[whole.clone()])),
        whole_target_span: heading.is_some().then_some(whole),
        label: label
            .filter(|label| !label.is_empty())
            .map(|label| unwrap(&source[label])),
        form: if is_embed {
            LinkForm::Embed
        } else {
            LinkForm::Wikilink
        },
        target,
        heading,
        target_span,
        span,
        ..Relation::default()
    })
}

/// The target's side of the bar and the label's. In a table the bar is written `\|`.
fn split_label(source: &str, inside: Span, order: LinkOrder) -> (Span, Option<Span>) {
    let text = &source[inside.clone()];
    let bar = match order {
        LinkOrder::TargetFirst => text.find('|'),
        LinkOrder::LabelFirst => text.rfind('|'),
    };
    let Some(bar) = bar else {
        return (trim(source, inside), None);
    };
    let escape = usize::from(text[..bar].ends_with('\\'));
    let first = trim(source, inside.start..inside.start + bar - escape);
    let second = trim(source, inside.start + bar + 1..inside.end);
    match order {
        LinkOrder::TargetFirst => (first, Some(second)),
        LinkOrder::LabelFirst => (second, Some(first)),
    }
}

/// The heading at which a Dendron reference such as `#intro,1:#*` starts.
fn range_start(range: &str) -> &str {
    let start = range.split_once(":#").map_or(range, |(start, _)| start);
    match start.rsplit_once(',') {
        Some((heading, offset)) if offset.parse::<u32>().is_ok() => heading,
        _ => start,
    }
}

/// Whether the URL names a scheme or a host.
pub(crate) fn has_scheme(url: &str) -> bool {
    let name = url
        .bytes()
        .take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b))
        .count();
    url.starts_with("//")
        || (url.starts_with(|c: char| c.is_ascii_alphabetic()) && url[name..].starts_with(':'))
}

/// How much of a link's destination is its path, before any `#fragment` or `?query`.
///
/// Notion leaves those two characters unescaped in file names, so an extension decides.
fn path_len(url: &str) -> usize {
    let mut marks = memchr::memchr2_iter(b'#', b'?', url.as_bytes()).peekable();
    let Some(&first) = marks.peek() else {
        return url.len();
    };
    // `#notes.md` is a heading of this note.
    if first == 0 && notion::id_in(url).is_none() {
        return 0;
    }
    let is_query = url[first..].starts_with('?') && url[first..].contains('=');
    let end = marks
        .chain([url.len()])
        .find(|&at| ends_as_file(&url[..at]));
    end.filter(|_| !is_query).unwrap_or(first)
}

/// A destination's path and fragment, decoded.
pub(crate) fn split_url(url: &str) -> (String, Option<String>) {
    let (path, rest) = url.split_at(path_len(url));
    let fragment = rest
        .split_once('#')
        .map_or("", |(_query, fragment)| fragment);
    (
        percent_decode(path),
        (!fragment.is_empty()).then(|| percent_decode(fragment)),
    )
}

/// Reads a Markdown link or image whose label ends at `tail.start`. `None` if it names no file, or
/// shows one that is no note.
pub(crate) fn markdown(
    source: &str,
    link: &MarkdownLink,
    tail: Span,
    style: LinkStyle,
) -> Option<Relation> {
    let label = source[link.start + 1 + usize::from(link.is_image)..tail.start].trim();
    let relation = Relation {
        label: (!label.is_empty()).then(|| unwrap(label)),
        span: link.start..tail.end,
        target_span: link.path_span.clone(),
        ..Relation::default()
    };
    if has_scheme(&link.url) && !link.url.starts_with("memory://") {
        return Some(Relation {
            target: notion::linked_id(&link.url)
                .filter(|_| style.dialect == Dialect::Notion)?
                .into(),
            form: LinkForm::Id,
            // The page may not have been exported.
            optional: true,
            ..relation
        });
    }
    let (target, heading) = split_url(&link.url);
    if target.trim().is_empty() || is_web_address(&target) || logseq::is_block_reference(&target) {
        return None;
    }
    // Dendron's names are dotted, and so may a `memory://` address be.
    let attachment = match style.is_dendron() || target.starts_with("memory://") {
        true => is_attachment_path(&target) && ends_as_file(&target),
        false => is_attachment_path(&target),
    };
    let is_note =
        crate::is_note_path(&target) || (style.dialect == Dialect::Obsidian && !attachment);
    if link.is_image && !is_note {
        return None;
    }
    Some(Relation {
        attachment,
        optional: target.ends_with('/') || matches!(target.rsplit('/').next(), Some("." | "..")),
        heading,
        form: if link.is_image {
            LinkForm::MarkdownEmbed
        } else {
            LinkForm::Markdown
        },
        target,
        ..relation
    })
}

/// Where the path is written in a link destination that follows `source[..span.start]`.
pub(crate) fn path_span(source: &str, span: Span) -> Span {
    let rest = source[span.clone()].trim_start_matches([' ', '\t', '\r', '\n', '>']);
    let pointed = rest.starts_with('<');
    let start = span.end - rest.len() + usize::from(pointed);
    let bytes = &source.as_bytes()[..span.end];
    let (mut end, mut depth) = (start, 0_usize);
    loop {
        match bytes[end..] {
            [b'\\', next, ..] if next.is_ascii_punctuation() => end += 1,
            [] | [b'\r' | b'\n', ..] => break,
            [b'>', ..] if pointed => break,
            _ if pointed => {}
            [b' ' | b'\t', ..] => break,
            [b')', ..] if depth == 0 => break,
            [b')', ..] => depth -= 1,
            [b'(', ..] => depth += 1,
            _ => {}
        }
        end += 1;
    }
    path_of(source, start..end)
}

/// The path's part of a destination that is written at `url`.
pub(crate) fn path_of(source: &str, url: Span) -> Span {
    url.start..url.start + path_len(&source[url])
}

/// Where the path is written in the link definition at `span`.
pub(crate) fn defined_path_span(source: &str, span: Span) -> Span {
    let label = source[span.clone()].find("]:").map_or(0, |len| len + 2);
    path_span(source, span.start + label..span.end)
}

/// Escapes that do not spell UTF-8 leave the text as it is.
pub(crate) fn percent_decode(text: &str) -> String {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut out = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        rest = after;
        if let (b'%', [high, low, after @ ..]) = (byte, after)
            && let (Some(high), Some(low)) = (digit(high), digit(low))
            && high + low > 0
        {
            out.push((high * 16 + low) as u8);
            rest = after;
        } else {
            out.push(*byte);
        }
    }
    String::from_utf8(out).unwrap_or_else(|_| text.into())
}
