//! Validation of note paths, and operations on them.

use notelith_parser::is_note_path;

use crate::error::{Error, Result};

const PATH_BYTES: (&str, usize) = ("path_bytes", 32_768);
const FOLDER_DEPTH: (&str, usize) = ("folder_depth", 256);

/// The limits on a path, under the names that a refusal gives them.
pub const LIMITS: [(&str, usize); 2] = [PATH_BYTES, FOLDER_DEPTH];

/// Refuses a path that is not a Markdown file's, or that could leave a folder it is exported to.
pub fn check_path(path: &str) -> Result<()> {
    let depth = path.bytes().filter(|&byte| byte == b'/').count();
    for ((limit, most), amount) in [(PATH_BYTES, path.len()), (FOLDER_DEPTH, depth)] {
        if amount > most {
            let start = &path[..path.floor_char_boundary(60)];
            return Err(Error::Refused {
                reason: "LIMIT_EXCEEDED",
                message: format!("{start}...: the path is over the limit {limit} ({most})"),
                metadata: vec![("limit", limit.into())],
            });
        }
    }
    let problem = if path.is_empty() {
        let message = "the path is empty".into();
        return Err(Error::about(path, "INVALID_PATH", message));
    } else if path.starts_with(['/', '\\']) || path.split(['/', '\\']).any(|name| name == "..") {
        "leaves the source: it must be relative, without `..`"
    } else if path.split('/').any(|name| matches!(name, "" | ".")) {
        "has an empty or `.` folder name"
    } else if path.contains('\0') {
        "holds a NUL character"
    } else if !is_note_path(path) {
        "does not end in .md, .markdown or .mdx"
    } else {
        return Ok(());
    };
    let message = format!("{path}: the path {problem}");
    Err(Error::about(path, "INVALID_PATH", message))
}

/// The path's folder with its closing slash, or nothing at the root.
pub fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// The path, and what follows each of its slashes.
pub fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    let after_slashes = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    std::iter::once(path).chain(after_slashes)
}

/// `target` as seen from `folder`, or `None` if that leaves the source.
pub fn join(folder: &str, target: &str) -> Option<String> {
    let start = if target.starts_with('/') { "" } else { folder };
    let mut names = Vec::new();
    for name in start.split('/').chain(target.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}
