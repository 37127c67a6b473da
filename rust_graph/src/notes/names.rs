//! The names that a note answers to, and those that a link tries.
//!
//! Every name is filed in a bucket: a hash of its source and of a form so coarse that two names
//! which match at any tier share it. So one look-up finds all the notes that a link could mean,
//! and one finds all the links that a new or lost name could rebind.

use std::borrow::Cow;

use notelith_parser::{is_note_path, nfc, permalink, slug, strip_note_extension};
use smallvec::SmallVec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::notes::paths::{folder_of, join, suffixes};
use crate::storage::footprints::Link;
use crate::storage::records::{Head, Label};

/// The stems of a folder's index, the best first.
const INDEX_STEMS: [&str; 3] = ["index", "_index", "readme"];

/// What is in the names of the conflict copies of Notelith and Syncthing, and of Dropbox, Nextcloud
/// and Obsidian Sync.
const CONFLICT_SIGNS: [&str; 3] = [" (conflict ", ".sync-conflict-", "conflicted copy"];

/// A short list of buckets.
pub type Buckets = SmallVec<[u64; 8]>;

/// The hash under which a name of this source is filed.
pub fn bucket(source: &str, mut name: &str) -> u64 {
    while is_note_path(name) {
        name = strip_note_extension(name);
    }
    let mut coarse = SmallVec::<[u8; 128]>::new();
    if name.is_ascii() {
        // Every byte is written, and only those that are kept move the end, which needs no branch.
        coarse.resize(name.len(), 0);
        let (kept, mut end) = (&mut coarse[..], 0);
        for byte in name.bytes() {
            kept[end] = byte.to_ascii_lowercase();
            end += usize::from(byte.is_ascii_alphanumeric());
        }
        coarse.truncate(end);
    } else {
        let is_kept = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        coarse.extend(slug(&fold(name)).bytes().filter(is_kept));
    }
    if coarse.is_empty() {
        coarse.extend(fold(name).bytes());
    }
    xxh3_64_with_seed(&coarse, xxh3_64(source.as_bytes()))
}

/// The form in which names are compared when case is ignored.
pub fn fold(name: &str) -> Cow<'_, str> {
    if name.is_ascii() && !name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return name.into();
    }
    // A sigma's small form depends on its place in the word, which must not split a name in two.
    let lower = nfc(name).to_lowercase();
    if lower.contains('ς') {
        lower.replace('ς', "σ").into()
    } else {
        lower.into()
    }
}

/// The names that do not come from the note's path, apart from its heading.
fn given_names<'a>(head: &Head<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let names = [head.label.title, head.permalink].into_iter();
    names.chain(head.aliases.iter()).chain(head.names.iter())
}

/// Every name that the note's text decides, with a number that is the same for names of one rank.
pub fn ranked_names<'a>(head: &Head<'a>) -> impl Iterator<Item = (u8, &'a str)> + use<'a> {
    let titles = head
        .names
        .iter()
        .chain([head.label.title])
        .map(|name| (0, name));
    let aliases = head.aliases.iter().map(|name| (2, name));
    let in_project = permalink_in_project(head).map(|name| (3, name));
    let heading = (!head.heading.is_empty()).then_some((4, head.heading));
    titles
        .chain([(1, head.permalink)])
        .chain(aliases)
        .chain(in_project)
        .chain(heading)
}

/// If the note is its folder's index, that folder, and how well its file's name says so.
fn indexed_folder(path: &str) -> Option<(&str, Tier)> {
    let folder = folder_of(path);
    let stem = strip_note_extension(&path[folder.len()..]);
    let rank = INDEX_STEMS
        .iter()
        .position(|own| own.eq_ignore_ascii_case(stem))?;
    Some((folder.trim_end_matches('/'), rank as Tier))
}

/// Whether a sync tool made the file beside another, whose title and aliases it so repeats.
fn is_conflict_copy(path: &str) -> bool {
    let name = &path[folder_of(path).len()..];
    name.contains("onflict") && CONFLICT_SIGNS.iter().any(|sign| fold(name).contains(sign))
}

/// The permalink without its first segment, if links may use it so. Basic Memory starts each
/// permalink with its project's name, which links leave out and the source need not share. A single
/// word is too little to go on unless the source does.
fn permalink_in_project<'a>(head: &Head<'a>) -> Option<&'a str> {
    let (project, rest) = head.permalink.split_once('/')?;
    (rest.contains('/') || project == head.label.source).then_some(rest)
}

/// The distinct buckets that the note is filed in.
pub fn buckets_of(head: &Head) -> Buckets {
    let names = suffixes(head.label.path).chain(ranked_names(head).map(|(_, name)| name));
    let indexed = indexed_folder(head.label.path).into_iter();
    let names = names.chain(indexed.flat_map(|(folder, _)| suffixes(folder)));
    distinct(names.map(|name| bucket(head.label.source, name)).collect())
}

/// The distinct buckets whose notes decide what the link binds to.
pub fn buckets_tried(linker: &Label, link: &Link) -> Buckets {
    let mut probes = target_probes(linker, link);
    add_probes(&mut probes, linker, link.subject);
    distinct(probes.iter().map(Probe::bucket).collect())
}

fn distinct(mut buckets: Buckets) -> Buckets {
    buckets.sort_unstable();
    buckets.dedup();
    buckets
}

/// One interpretation of a link's text: a name to look up in a source. The first that fits any note
/// decides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe<'a> {
    pub source: &'a str,
    pub name: Cow<'a, str>,
    pub path_only: bool,
}

/// A link's interpretations, in the order in which they are tried.
pub type Probes<'a> = SmallVec<[Probe<'a>; 2]>;

impl Probe<'_> {
    /// The bucket in which to look for it.
    pub fn bucket(&self) -> u64 {
        bucket(self.source, &self.name)
    }
}

/// The interpretations of a link's target, as written in the note `linker`.
pub fn target_probes<'a>(linker: &Label<'a>, link: &Link<'a>) -> Probes<'a> {
    let mut probes = Probes::new();
    if !link.defined_path.is_empty() {
        add_path(
            &mut probes,
            linker.source,
            folder_of(linker.path),
            link.defined_path,
        );
    }
    if link.markdown && !link.target.starts_with("memory://") {
        for folder in [folder_of(linker.path), ""] {
            add_path(&mut probes, linker.source, folder, link.target);
        }
        // Obsidian writes only as much of a path as tells the file from the others. Without the
        // extension, the target could as well be a page of some web site.
        if link.by_name || is_note_path(link.target) {
            add_probes(&mut probes, linker, link.target);
        }
    } else {
        add_probes(&mut probes, linker, link.whole_target);
        add_probes(&mut probes, linker, link.target);
    }
    probes
}

fn add_path<'a>(probes: &mut Probes<'a>, source: &'a str, folder: &str, target: &str) {
    probes.extend(join(folder, target).map(|path| Probe {
        source,
        name: path.into(),
        path_only: true,
    }));
}

/// Adds the interpretations of `name`, most explicit first.
pub fn add_probes<'a>(probes: &mut Probes<'a>, linker: &Label<'a>, name: &'a str) {
    let here = linker.source;
    if name.is_empty() {
        return;
    }
    if name.starts_with('/') || name.starts_with("./") || name.starts_with("../") {
        return add_path(probes, here, folder_of(linker.path), name);
    }
    let mut add = |reading: Option<(&'a str, &'a str)>| {
        let reading = reading.filter(|(source, name)| is_source_name(source) && !name.is_empty());
        probes.extend(reading.map(|(source, name)| Probe {
            source,
            name: name.into(),
            path_only: false,
        }));
    };
    let without_own_source = name.strip_prefix(here).and_then(|n| n.strip_prefix('/'));
    if !name.contains(':') {
        add(Some((here, name)));
        add(without_own_source.map(|rest| (here, rest)));
    } else if let Some(address) = name.strip_prefix("memory://") {
        let note_of_observation = address.rfind("/observations").map(|at| &address[..at]);
        for address in [Some(address), note_of_observation].into_iter().flatten() {
            add(address.split_once("::"));
            add(address.split_once('/'));
            add(Some((here, address)));
        }
    } else {
        add(name.split_once("::").map(|(a, b)| (a.trim(), b.trim())));
        add(Some((here, name)));
        add(without_own_source.map(|rest| (here, rest)));
        // gbrain's form. `Book: Part Two` is a title, so no space may follow the colon.
        add(name
            .split_once(':')
            .filter(|(_, rest)| !rest.starts_with([' ', ':'])));
    }
}

fn is_source_name(name: &str) -> bool {
    !name.is_empty() && !name.contains([' ', '/', ':'])
}

/// How well a name fits a note: lower is better.
pub type Tier = u8;

/// How a name equals one of a note's. Without a dialect, the earlier is the better.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Path,
    Stem,
    Title,
    Permalink,
    Alias,
    EndOfPath,
}

/// The best tier at which the name equals one of the note's: path, file name or title, permalink,
/// alias, then end of the path. All are tried as written, and then ignoring case.
///
/// Under `file_first`, every name of the file comes before the others, in either case.
pub fn literal_tier(probe: &Probe, head: &Head) -> Option<Tier> {
    if head.file_first {
        let by_file = |form| file_fit(probe, head, form).map(|fit| fit as Tier);
        let by_text = |form| given_fit(probe, head, form).map(|fit| fit as Tier);
        return (by_file(nfc).or_else(|| Some(10 + by_file(fold)?)))
            .or_else(|| Some(20 + by_text(nfc)?))
            .or_else(|| Some(30 + by_text(fold)?));
    }
    let tier = |form| {
        let fit = match file_fit(probe, head, form) {
            weak @ (None | Some(Fit::EndOfPath)) => given_fit(probe, head, form).or(weak),
            strong => strong,
        };
        fit.map(|fit| if fit == Fit::Title { Fit::Stem } else { fit } as Tier)
    };
    tier(nfc).or_else(|| Some(10 + tier(fold)?))
}

/// The form in which two names are compared.
type Form = fn(&str) -> Cow<'_, str>;

fn file_fit(probe: &Probe, head: &Head, form: Form) -> Option<Fit> {
    let name = form(&probe.name);
    let path = form(head.label.path);
    let bare_path = strip_note_extension(&path);
    let ends_path = |path: &str| path.strip_suffix(&*name).is_some_and(|s| s.ends_with('/'));
    if name == path || name == bare_path {
        Some(Fit::Path)
    } else if probe.path_only {
        None
    } else if name == bare_path[folder_of(bare_path).len()..] {
        Some(Fit::Stem)
    } else {
        (ends_path(&path) || ends_path(bare_path)).then_some(Fit::EndOfPath)
    }
}

/// A conflict copy has these names only as a last resort.
fn given_fit(probe: &Probe, head: &Head, form: Form) -> Option<Fit> {
    fit_by_text(probe, head, form).filter(|_| !is_conflict_copy(head.label.path))
}

fn fit_by_text(probe: &Probe, head: &Head, form: Form) -> Option<Fit> {
    let name = form(&probe.name);
    if probe.path_only {
        None
    } else if name == form(head.label.title) || head.names.iter().any(|own| name == form(own)) {
        Some(Fit::Title)
    } else if name == form(head.permalink) && !is_sign_lost(probe, head) {
        Some(Fit::Permalink)
    } else {
        head.aliases
            .iter()
            .any(|alias| name == form(alias))
            .then_some(Fit::Alias)
    }
}

/// The tiers for when none of a link's probes has found a note: a folder's index, a conflict copy
/// by its original's names, and then a note's top heading.
pub fn last_resort_tier(probe: &Probe, head: &Head) -> Option<Tier> {
    let name = fold(probe.name.trim_end_matches('/'));
    let as_index = indexed_folder(head.label.path).and_then(|(folder, rank)| {
        match fold(folder).strip_suffix(&*name)? {
            "" => Some(rank),
            above => (above.ends_with('/') && !probe.path_only).then_some(3 + rank),
        }
    });
    let is_heading = |form: Form| !probe.path_only && form(head.heading) == form(&probe.name);
    let others = [
        fit_by_text(probe, head, fold).is_some(),
        is_heading(nfc),
        is_heading(fold),
    ];
    as_index.or_else(|| Some(6 + others.iter().position(|&fits| fits)? as Tier))
}

/// Whether the note at `copy` is named like a copy of the file that has the name, beside it.
pub fn is_copy_of(copy: &str, original: &str, name: &str) -> bool {
    let bare = strip_note_extension(original);
    fold(&bare[folder_of(bare).len()..]) == fold(name)
        && strip_note_extension(copy)
            .strip_prefix(bare)
            .is_some_and(|added| !added.is_empty() && !added.contains('/'))
}

/// What tells `C++` from `C#`, and a slug drops.
fn signs(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| matches!(c, '+' | '#' | '*'))
}

fn emoji(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|c| matches!(c, '\u{2300}'..='\u{2BFF}' | '\u{1F000}'..))
}

/// `c` is the permalink that `C++.md` generates, but `C` is the name of another note.
fn is_sign_lost(probe: &Probe, head: &Head) -> bool {
    probe.name != head.permalink
        && signs(head.label.path).next().is_some()
        && head.permalink == permalink(head.label.path)
}

/// The tiers that compare slugs, for when no note has a literal one. Signs must agree. Emoji may
/// be left out on one side, but not differ.
pub fn slug_tier(probe: &Probe, head: &Head) -> Option<Tier> {
    if probe.path_only {
        return None;
    }
    let wanted = slug(&probe.name);
    if wanted.split('/').any(str::is_empty) {
        return None;
    }
    let tier = |name: &str| {
        if slug(name) != wanted || !signs(name).eq(signs(&probe.name)) {
            None
        } else if emoji(name).eq(emoji(&probe.name)) {
            Some(0)
        } else {
            (emoji(name).next().is_none() || emoji(&probe.name).next().is_none()).then_some(1)
        }
    };
    // A generated permalink has lost its signs already; the path stands in for it.
    let generated = permalink(head.label.path);
    let is_original = !is_conflict_copy(head.label.path);
    let given = given_names(head).filter(|&name| is_original && name != generated);
    let names = suffixes(head.label.path).chain(given);
    names.filter_map(tier).min().or_else(|| {
        let name = permalink_in_project(head).filter(|_| is_original)?;
        tier(name).filter(|_| head.permalink != generated && name != generated)?;
        Some(2)
    })
}
