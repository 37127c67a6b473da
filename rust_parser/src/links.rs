//! A link's text as target, heading and label.

use crate::inline::MarkdownLink;
use crate::lines::{trim, unwrap};
use crate::{LinkForm, LinkOrder, Relation, Span};

/// Extensions that mean a file wherever they are linked.
const MEDIA: &str = "\
    3gp 7z aac ai aiff avi avif azw3 base bmp canvas csv djvu dmg doc docx drawio dwg eml eps \
    epub excalidraw exe flac flv gif gpx gz heic heif ico ics jfif jpeg jpg jxl kml m4a m4v mid \
    mkv mobi mov mp3 mp4 mpeg mpg msg odg odp ods odt ogg ogv opus pdf png ppt pptx psd rar rtf \
    stl svg tar tgz tif tiff tsv txt vcf vsdx wav webm webp wma wmv xls xlsm xlsx xmind zip";

/// Extensions that also end the names of notes (`Node.js`, `ref.config.json`), and so mean a file
/// only in an embed, or in a Markdown link, which is a path.
const SOURCE: &str = "bib c cpp css go h htm html ini ipynb java js json jsonl jsx lock log php \
    proto py rb rs sh sql tex toml ts tsx xml yaml yml";

fn has_extension(target: &str, among: &str) -> bool {
    target.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() <= 10
            && among
                .split(' ')
                .any(|known| known.eq_ignore_ascii_case(extension))
    })
}

/// Stray brackets may come first, as in `[label]((https://…))`.
fn is_web_address(target: &str) -> bool {
    let address = target.trim_start_matches(['(', '[', '<', '"', '\'']);
    address.starts_with("https://") || address.starts_with("http://")
}

/// Reads `[[…]]` or `![[…]]`. `None` if it names nothing.
pub(crate) fn wikilink(source: &str, span: Span, order: LinkOrder) -> Option<Relation> {
    let is_embed = source.as_bytes()[span.start] == b'!';
    let is_dendron = order == LinkOrder::LabelFirst;
    let inside = span.start + 2 + usize::from(is_embed)..span.end - 2;
    let (mut whole, label) = split_label(source, inside, order);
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
    let is_file = has_extension(&target, MEDIA) || (is_embed && has_extension(&target, SOURCE));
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

/// Reads a Markdown link whose label ends at `tail.start`. `None` if it names no file.
pub(crate) fn markdown(source: &str, link: &MarkdownLink, tail: Span) -> Option<Relation> {
    let (path, fragment) = link.url.split_once('#').unwrap_or((&link.url, ""));
    let path = path.split_once('?').map_or(path, |(path, _query)| path);
    let target = percent_decode(path);
    let is_folder = target.ends_with('/') || matches!(&*target, "." | "..");
    if target.trim().is_empty() || is_folder || is_web_address(&target) {
        return None;
    }
    let label = source[link.start + 1..tail.start].trim();
    Some(Relation {
        attachment: has_extension(&target, MEDIA) || has_extension(&target, SOURCE),
        heading: (!fragment.is_empty()).then(|| percent_decode(fragment)),
        label: (!label.is_empty()).then(|| unwrap(label)),
        form: LinkForm::Markdown,
        span: link.start..tail.end,
        target_span: link.path_span.clone(),
        target,
        ..Relation::default()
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
            [] | [b'#' | b'?' | b'\r' | b'\n', ..] => break,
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
    start..end
}

/// Where the path is written in the link definition at `span`.
pub(crate) fn defined_path_span(source: &str, span: Span) -> Span {
    let label = source[span.clone()].find("]:").map_or(0, |len| len + 2);
    path_span(source, span.start + label..span.end)
}

/// Escapes that do not spell UTF-8 leave the text as it is.
fn percent_decode(text: &str) -> String {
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
