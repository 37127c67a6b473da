//! What a file name's extension says: a note, an attachment, or nothing.

use crate::Dialect;

const NOTE_EXTENSIONS: [&str; 3] = ["md", "markdown", "mdx"];

/// No extension is longer, so only the end of a name is ever searched for one.
const EXTENSION_BYTES: usize = 10;

/// Extensions that mean a file wherever they are linked.
const MEDIA: &str = "\
    3gp 7z aac ai aiff avi avif azw3 base bmp canvas csv djvu dmg doc docx drawio dwg eml eps \
    epub excalidraw exe flac flv gif gpx gz heic heif ico ics jfif jpeg jpg jxl kml m4a m4v mid \
    mkv mobi mov mp3 mp4 mpeg mpg msg odg odp ods odt ogg ogv opus pdf png ppt pptx psd rar rtf \
    stl svg tar tgz tif tiff tsv txt vcf vsdx wav webm webp wma wmv xls xlsm xlsx xmind zip \
    apk azw blend cbr cbz dng docm dotx dxf fbx glb gltf graffle iso kmz mbox musicxml odf otf \
    parquet pps ppsx sketch sqlite srt ttf vtt woff xcf xps xz zst";

/// Extensions that also end the names of notes (`Node.js`, `ref.config.json`), and so mean a file
/// only in an embed, or in a Markdown link, which is a path.
const SOURCE: &str = "bib c cpp css go h htm html ini ipynb java js json jsonl jsx lock log php \
    proto py rb rs sh sql tex toml ts tsx xml yaml yml";

/// Endings of the names of web sites, which people give to notes about them.
const DOMAINS: &str = "app co com de dev edu fm fr gov io me net org so tv uk us";

/// Whether the path ends in `.md`, `.markdown` or `.mdx`, in any case.
pub fn is_note_path(path: &str) -> bool {
    strip_note_extension(path).len() < path.len()
}

/// The path without its `.md`, `.markdown` or `.mdx`. A file called just `.md` has no extension.
pub fn strip_note_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((stem, extension))
            if !stem.is_empty()
                && !stem.ends_with('/')
                && NOTE_EXTENSIONS
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(extension)) =>
        {
            stem
        }
        _ => path,
    }
}

/// What follows the last dot, if it is short and made of letters and digits.
fn extension(name: &str) -> Option<&str> {
    let end = name.bytes().rev().take(EXTENSION_BYTES + 1);
    let len = end.take_while(u8::is_ascii_alphanumeric).count();
    let (stem, extension) = name.split_at(name.len() - len);
    (stem.ends_with('.') && (1..=EXTENSION_BYTES).contains(&len)).then_some(extension)
}

fn is_among(extension: &str, list: &str) -> bool {
    list.split(' ')
        .any(|known| known.eq_ignore_ascii_case(extension))
}

/// As `is_note_path`, in constant time.
pub(crate) fn ends_as_note(name: &str) -> bool {
    extension(name).is_some_and(|found| {
        NOTE_EXTENSIONS
            .iter()
            .any(|e| e.eq_ignore_ascii_case(found))
    })
}

/// Whether the name ends in a note's extension or in a well-known one.
pub(crate) fn ends_as_file(name: &str) -> bool {
    ends_as_note(name) || extension(name).is_some_and(|e| is_among(e, MEDIA) || is_among(e, SOURCE))
}

/// Whether the target of a Markdown link or of an embed is a file other than a note.
pub(crate) fn is_attachment_path(path: &str) -> bool {
    let has_letter = |extension: &str| extension.bytes().any(|b| b.is_ascii_alphabetic());
    extension(path).is_some_and(has_letter) && !ends_as_note(path)
}

/// The same for a plain wikilink, whose target may be a title with a dot in it.
pub(crate) fn is_attachment_name(name: &str, dialect: Dialect) -> bool {
    extension(name).is_some_and(|found| {
        let is_lowercase = found.starts_with(|c: char| c.is_ascii_lowercase())
            && !found.bytes().any(|b| b.is_ascii_uppercase());
        let has_digit = found.bytes().any(|b| b.is_ascii_digit());
        // `v2` and `q3` end titles, and `fb2` and `cr3` end files.
        let is_coded =
            has_digit && found.len() == 3 && !found[1..].bytes().all(|b| b.is_ascii_digit());
        let is_unlisted_file = is_lowercase
            && (is_coded || (dialect == Dialect::Obsidian && !has_digit && found.len() <= 5))
            && !is_among(found, SOURCE)
            && !is_among(found, DOMAINS)
            && !ends_as_note(name);
        is_among(found, MEDIA) || is_unlisted_file
    })
}
