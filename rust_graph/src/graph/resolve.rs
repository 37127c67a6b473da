//! Link resolution: finds the note that a name means. The answer depends only on the notes that
//! exist.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use notelith_parser::snake;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cores;
use crate::error::Result;
use crate::ids::Id;
use crate::notes::names::{
    Probe, Probes, Tier, add_probes, bucket, buckets_of, is_copy_of, last_resort_tier,
    literal_tier, slug_tier, target_probes,
};
use crate::notes::paths::folder_of;
use crate::storage::footprints::{Link, LinkAt};
use crate::storage::records::{Head, Label};
use crate::storage::sets::{NAMES, Reader};
use crate::storage::tables::{NoTables, Tables};

/// A larger tie is not searched for an original, which keeps each link's cost constant.
const MOST_COPIES: usize = 32;

/// Fewer links are not worth another thread.
const LINKS_PER_THREAD: usize = 2_048;

/// A note's place in `Candidates::notes`.
type Slot = usize;

/// The outcome of resolving a name: no note, one, or a tie.
pub enum Resolution {
    Missing,
    Bound(Slot),
    /// Those of the candidates, sorted by path, that fit equally well.
    Tied(Rc<[Slot]>, Range<usize>),
}

/// The edge that a link makes.
pub struct Binding<'a> {
    pub from: Id,
    pub to: Id,
    pub verb: &'a str,
    pub inferred: bool,
}

/// A link to bind, with the id and label of the note that holds it.
pub type Placed<'a> = (LinkAt, Label<'a>, &'a Link<'a>);

/// The buckets that have been read, and their notes.
#[derive(Clone, Default)]
struct Candidates<'t> {
    notes: Vec<(Id, Head<'t>)>,
    buckets: FxHashMap<u64, Range<Slot>>,
}

/// Resolves names against one state of the store, reading each bucket once.
pub struct Resolver<'t> {
    tables: &'t dyn Tables,
    names: Reader<'t, 12, 0>,
    /// Shared only during `each`.
    read: Arc<Candidates<'t>>,
    /// The best fits of a name in a crowded bucket, so that many links to many notes of one name
    /// cost their sum and not their product.
    crowded: FxHashMap<(u64, String, [bool; 2]), Rc<[Slot]>>,
    /// It was given every note, and reads no bucket.
    is_complete: bool,
    /// The buckets that a helper of `each` was asked for, and was not given.
    missed: Option<Vec<u64>>,
    /// Heads that are at hand, and need not be read.
    known: Option<&'t FxHashMap<Id, &'t Head<'t>>>,
}

impl<'t> Resolver<'t> {
    /// A resolver with an empty cache.
    pub fn new(tables: &'t dyn Tables) -> Self {
        Self {
            tables,
            names: NAMES.reader(tables),
            read: Arc::default(),
            crowded: FxHashMap::default(),
            is_complete: false,
            missed: None,
            known: None,
        }
    }

    /// The same, given the heads that have just been stored.
    pub fn knowing(tables: &'t dyn Tables, heads: &'t FxHashMap<Id, &'t Head<'t>>) -> Self {
        Self {
            known: Some(heads),
            ..Self::new(tables)
        }
    }

    /// A resolver that knows only these notes. Names of the past are not indexed.
    pub fn among(tables: &'t dyn Tables, notes: &[(Id, Head<'t>)]) -> Self {
        let mut filed = Vec::new();
        for note in notes {
            filed.extend(buckets_of(&note.1).into_iter().map(|bucket| (bucket, note)));
        }
        filed.sort_unstable_by_key(|(bucket, note)| (*bucket, note.1.label.path));
        let mut read = Candidates::default();
        for run in filed.chunk_by(|a, b| a.0 == b.0) {
            let start = read.notes.len();
            read.buckets.insert(run[0].0, start..start + run.len());
            read.notes.extend(run.iter().map(|own| own.1.clone()));
        }
        Self::given(tables, Arc::new(read))
    }

    fn given(tables: &'t dyn Tables, read: Arc<Candidates<'t>>) -> Self {
        Self {
            read,
            is_complete: true,
            ..Self::new(tables)
        }
    }

    /// The id and head of the note in a slot that a `Resolution` gave.
    pub fn note(&self, slot: Slot) -> &(Id, Head<'t>) {
        &self.read.notes[slot]
    }

    /// Reads buckets ahead, and their notes, each in the order of its table. For a batch that is
    /// several times quicker than reading them as links happen to need them.
    pub fn read_ahead(&mut self, mut buckets: Vec<u64>) -> Result<()> {
        let read = Arc::make_mut(&mut self.read);
        buckets.sort_unstable();
        buckets.dedup();
        buckets.retain(|bucket| !read.buckets.contains_key(bucket));
        read.buckets.reserve(buckets.len());
        let first = read.notes.len();
        let mut wanted: Vec<(Id, Slot)> = Vec::with_capacity(buckets.len());
        let mut crowds = Vec::new();
        for bucket in buckets {
            let start = first + wanted.len();
            let add = |id, _| wanted.push((id, first + wanted.len()));
            self.names.each_under(bucket, add)?;
            if let Some(visibility) = self.tables.visibility() {
                for (id, _) in wanted.split_off(start - first) {
                    if !visibility.hides(self.tables, id, None)? {
                        wanted.push((id, first + wanted.len()));
                    }
                }
            }
            let slots = start..first + wanted.len();
            crowds.extend((slots.len() > 1).then(|| slots.clone()));
            read.buckets.insert(bucket, slots);
        }
        read.notes.resize(first + wanted.len(), Default::default());
        wanted.sort_unstable();
        for (id, slot) in wanted {
            read.notes[slot] = match self.known.and_then(|known| known.get(&id)) {
                Some(&head) => (id, head.clone()),
                None => (id, Head::load(self.tables, id)?),
            };
        }
        for slots in crowds {
            read.notes[slots].sort_unstable_by_key(|(_, head)| head.label.path);
        }
        Ok(())
    }

    fn slots(&mut self, bucket: u64) -> Result<Range<Slot>> {
        if let Some(slots) = self.read.buckets.get(&bucket) {
            return Ok(slots.clone());
        }
        if self.is_complete {
            self.missed.iter_mut().for_each(|all| all.push(bucket));
            return Ok(0..0);
        }
        self.read_ahead(vec![bucket])?;
        Ok(self.read.buckets[&bucket].clone())
    }

    /// The note whose path is exactly `path`, byte for byte.
    pub fn at(&mut self, source: &str, path: &str) -> Result<Option<&(Id, Head<'t>)>> {
        let slots = self.slots(bucket(source, path))?;
        let notes = &self.read.notes[slots];
        let from = notes.partition_point(|(_, head)| head.label.path < path);
        let mut same_path = notes[from..].iter().take_while(|n| n.1.label.path == path);
        Ok(same_path.find(|(_, head)| head.label.source == source))
    }

    fn best_fits(
        &self,
        probe: &Probe,
        slots: Range<Slot>,
        last_resort: bool,
    ) -> SmallVec<[Slot; 2]> {
        if last_resort {
            return self.best_by(last_resort_tier, probe, slots);
        }
        let fits = self.best_by(literal_tier, probe, slots.clone());
        if fits.is_empty() {
            return self.best_by(slug_tier, probe, slots);
        }
        fits
    }

    fn best_by(
        &self,
        tier_of: impl Fn(&Probe, &Head) -> Option<Tier>,
        probe: &Probe,
        slots: Range<Slot>,
    ) -> SmallVec<[Slot; 2]> {
        let head = |slot: Slot| &self.read.notes[slot].1;
        let (mut best, mut fits) = (None, SmallVec::new());
        for slot in slots.filter(|&slot| head(slot).label.source == probe.source) {
            let tier = tier_of(probe, head(slot));
            if tier.is_some() && (best.is_none() || tier < best) {
                (best, fits) = (tier, SmallVec::new());
            }
            if tier.is_some() && tier == best {
                fits.push(slot);
            }
        }
        fits
    }

    /// With `avoids_itself`, a name that fits the linker and others equally well is a tie, although
    /// the linker is always the nearest.
    fn first_fit(
        &mut self,
        linker: &Label,
        probes: &[Probe],
        avoids_itself: bool,
    ) -> Result<Resolution> {
        // The second round reads the same buckets, so it skips those that were empty.
        let mut filled = SmallVec::<[_; 2]>::new();
        for turn in 0.. {
            let last_resort = turn >= probes.len();
            let (probe, bucket, slots) = match probes.get(turn) {
                Some(probe) => {
                    let bucket = probe.bucket();
                    let slots = self.slots(bucket)?;
                    if slots.is_empty() {
                        continue;
                    }
                    filled.push((probe, bucket, slots.clone()));
                    (probe, bucket, slots)
                }
                None => match filled.get(turn - probes.len()) {
                    Some(again) => again.clone(),
                    None => break,
                },
            };
            let fits: Rc<[Slot]> = if slots.len() <= 4 {
                match self.best_fits(probe, slots, last_resort)[..] {
                    [] => continue,
                    [only] => return Ok(Resolution::Bound(only)),
                    ref several => several.into(),
                }
            } else {
                let key = (
                    bucket,
                    probe.name.to_string(),
                    [probe.path_only, last_resort],
                );
                if !self.crowded.contains_key(&key) {
                    self.tables.spend(slots.len() / 8)?;
                    let fits = self.best_fits(probe, slots, last_resort)[..].into();
                    self.crowded.insert(key.clone(), fits);
                }
                self.crowded[&key].clone()
            };
            if fits.is_empty() {
                continue;
            }
            let from = if probe.source == linker.source {
                linker.path
            } else {
                ""
            };
            return Ok(match self.nearest(fits.clone(), from) {
                Resolution::Bound(slot)
                    if avoids_itself && fits.len() > 1 && self.path(slot) == from =>
                {
                    Resolution::Tied(fits.clone(), 0..fits.len())
                }
                Resolution::Tied(fits, level) => match self.original(&fits[level.clone()], probe) {
                    Some(slot) => Resolution::Bound(slot),
                    None => Resolution::Tied(fits, level),
                },
                found => found,
            });
        }
        Ok(Resolution::Missing)
    }

    fn path(&self, slot: Slot) -> &'t str {
        self.read.notes[slot].1.label.path
    }

    /// The file that has the name, if the others are only copies of it such as `Plan 2.md`.
    fn original(&self, tied: &[Slot], probe: &Probe) -> Option<Slot> {
        let tied = Some(tied).filter(|tied| tied.len() <= MOST_COPIES)?;
        let shortest = *tied.iter().min_by_key(|&&slot| self.path(slot).len())?;
        let is_copy = |&slot: &Slot| is_copy_of(self.path(slot), self.path(shortest), &probe.name);
        tied.iter()
            .filter(|&&slot| slot != shortest)
            .all(is_copy)
            .then_some(shortest)
    }

    /// Narrows `fits` to those that share the most folders with the note at `path`.
    fn nearest(&self, fits: Rc<[Slot]>, path: &str) -> Resolution {
        let path_of = |slot: &Slot| self.read.notes[*slot].1.label.path;
        let mut folder = folder_of(path);
        loop {
            let start = fits.partition_point(|slot| path_of(slot) < folder);
            match fits[start..].partition_point(|slot| path_of(slot).starts_with(folder)) {
                0 => folder = folder_of(&folder[..folder.len() - 1]),
                1 => return Resolution::Bound(fits[start]),
                count => return Resolution::Tied(fits, start..start + count),
            }
        }
    }

    /// Resolves a name as a wikilink in the note `linker`.
    pub fn name(&mut self, linker: &Label, name: &str) -> Result<Resolution> {
        let mut probes = Probes::new();
        add_probes(&mut probes, linker, name);
        self.first_fit(linker, &probes, false)
    }

    /// Resolves the target of a link in the note `linker`.
    pub fn target(&mut self, linker: &Label, link: &Link) -> Result<Resolution> {
        // With a heading, a link may well mean a part of its own note.
        let avoids_itself = link.whole_target.is_empty() && !link.markdown;
        self.first_fit(linker, &target_probes(linker, link), avoids_itself)
    }

    /// The verb of a link that binds to `target`, and whether it is inferred.
    pub fn verb<'a>(&self, link: &Link<'a>, target: Option<Slot>) -> (&'a str, bool) {
        let mut inferences = link.inferences.iter();
        while let (Some(verb), Some(wanted)) = (inferences.next(), inferences.next()) {
            let has_type = |slot: Slot| snake(self.read.notes[slot].1.label.note_type) == wanted;
            if wanted.is_empty() || target.is_some_and(has_type) {
                return (verb, true);
            }
        }
        (link.verb, false)
    }

    /// The edge that a link of the note `id` makes, if its target and subject both resolve.
    pub fn bind<'a>(
        &mut self,
        id: Id,
        linker: &Label,
        link: &Link<'a>,
    ) -> Result<Option<Binding<'a>>> {
        let Resolution::Bound(target) = self.target(linker, link)? else {
            return Ok(None);
        };
        let subject = match link.subject {
            "" => id,
            name => match self.name(linker, name)? {
                Resolution::Bound(slot) => self.read.notes[slot].0,
                _ => return Ok(None),
            },
        };
        let object = self.read.notes[target].0;
        let (verb, inferred) = self.verb(link, Some(target));
        let (from, to) = match link.inbound {
            true => (object, subject),
            false => (subject, object),
        };
        Ok(Some(Binding {
            from,
            to,
            verb,
            inferred,
        }))
    }

    /// Binds each link, across cores if there are many.
    pub fn bind_all<'a>(&mut self, links: &[Placed<'a>]) -> Result<Vec<Option<Binding<'a>>>> {
        self.each(links, links.len(), |own, ((id, _), label, link)| {
            own.bind(*id, label, link)
        })
    }

    /// Does `work` for each item, across cores if the items have many `links` in all.
    ///
    /// Only this thread may use the tables. So the others work from the buckets that have been
    /// read, and it reads those that they lacked for a second round.
    pub fn each<T: Sync, R: Send>(
        &mut self,
        items: &[T],
        links: usize,
        work: impl Fn(&mut Resolver<'t>, &T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut done: Vec<Option<R>> = items.iter().map(|_| None).collect();
        let rounds = usize::from(links >= 2 * LINKS_PER_THREAD && cores::are_spare()) * 2;
        for _ in 0..rounds {
            let (read, may_miss) = (&self.read, !self.is_complete);
            let share = (items.len() * LINKS_PER_THREAD).div_ceil(links);
            let help = |(done, items): (&mut [Option<R>], &[T])| {
                let mut own = Resolver::given(&NoTables, read.clone());
                own.missed = may_miss.then(Vec::new);
                let misses = |own: &Resolver| own.missed.as_ref().map(Vec::len);
                for (slot, item) in done.iter_mut().zip(items).filter(|own| own.0.is_none()) {
                    let before = misses(&own);
                    *slot = work(&mut own, item).ok().filter(|_| misses(&own) == before);
                }
                own.missed.unwrap_or_default()
            };
            let shares = done.par_chunks_mut(share).zip(items.par_chunks(share));
            let missed: Vec<u64> = shares.flat_map_iter(help).collect();
            if missed.is_empty() {
                break;
            }
            self.read_ahead(missed)?;
        }
        let all = done.into_iter().zip(items);
        all.map(|(done, item)| done.map_or_else(|| work(self, item), Ok))
            .collect()
    }

    /// The notes that fit best: none, one, or those that tie.
    pub fn candidates<'r>(&self, resolution: &'r Resolution) -> &'r [Slot] {
        match resolution {
            Resolution::Missing => &[],
            Resolution::Bound(slot) => std::slice::from_ref(slot),
            Resolution::Tied(fits, nearest) => &fits[nearest.clone()],
        }
    }
}

/// The note whose path is exactly `path`.
pub fn id_at(tables: &dyn Tables, source: &str, path: &str) -> Result<Option<Id>> {
    Ok(Resolver::new(tables).at(source, path)?.map(|note| note.0))
}

/// The notes that `name` fits best, as a wikilink in the note at `from` would find them. With no
/// such note, an exact path is never a tie: two paths may differ only in their Unicode form.
pub fn look_up(tables: &dyn Tables, source: &str, name: &str, from: &str) -> Result<Vec<Id>> {
    let mut resolver = Resolver::new(tables);
    if from.is_empty()
        && let Some(&(id, _)) = resolver.at(source, name)?
    {
        return Ok(vec![id]);
    }
    let linker = Label {
        source,
        path: from,
        ..Label::default()
    };
    let resolution = resolver.name(&linker, name)?;
    let slots = resolver.candidates(&resolution);
    Ok(slots.iter().map(|&slot| resolver.note(slot).0).collect())
}

/// Every note that has a name like this one, however well others fit it.
pub fn namesakes(tables: &dyn Tables, source: &str, name: &str) -> Result<Vec<Id>> {
    let mut resolver = Resolver::new(tables);
    let slots = resolver.slots(bucket(source, name))?;
    let notes = resolver.read.notes[slots].iter();
    Ok(notes
        .filter(|note| note.1.label.source == source)
        .map(|note| note.0)
        .collect())
}
