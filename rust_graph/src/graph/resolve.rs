//! Link resolution: finds the note that a name means. The answer depends only on the notes that
//! exist.

use std::ops::Range;
use std::rc::Rc;

use notelith_parser::snake;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::Result;
use crate::ids::Id;
use crate::notes::names::{
    Probe, Probes, Tier, add_probes, bucket, literal_tier, slug_tier, target_probes,
};
use crate::notes::paths::folder_of;
use crate::storage::records::{Head, Label, Link};
use crate::storage::sets::{NAMES, Reader};
use crate::storage::tables::Tables;

/// A note's place in `Resolver::notes`.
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

/// Resolves names against one state of the store, reading each bucket once.
pub struct Resolver<'t> {
    tables: &'t dyn Tables,
    names: Reader<'t, 12, 0>,
    notes: Vec<(Id, Head<'t>)>,
    buckets: FxHashMap<u64, Range<Slot>>,
    /// The best fits of a name in a crowded bucket, so that many links to many notes of one name
    /// cost their sum and not their product.
    crowded: FxHashMap<(u64, String, bool), Rc<[Slot]>>,
}

impl<'t> Resolver<'t> {
    /// A resolver with an empty cache.
    pub fn new(tables: &'t dyn Tables) -> Self {
        Self {
            tables,
            names: NAMES.reader(tables),
            notes: Vec::new(),
            buckets: FxHashMap::default(),
            crowded: FxHashMap::default(),
        }
    }

    /// The id and head of the note in a slot that a `Resolution` gave.
    pub fn note(&self, slot: Slot) -> &(Id, Head<'t>) {
        &self.notes[slot]
    }

    /// Reads buckets ahead, and their notes, each in the order of its table. For a batch that is
    /// several times quicker than reading them as links happen to need them.
    pub fn read_ahead(&mut self, mut buckets: Vec<u64>) -> Result<()> {
        buckets.sort_unstable();
        buckets.dedup();
        buckets.retain(|bucket| !self.buckets.contains_key(bucket));
        self.buckets.reserve(buckets.len());
        let first = self.notes.len();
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
            self.buckets.insert(bucket, slots);
        }
        self.notes.resize(first + wanted.len(), Default::default());
        wanted.sort_unstable();
        for (id, slot) in wanted {
            self.notes[slot] = (id, Head::load(self.tables, id)?);
        }
        for slots in crowds {
            self.notes[slots].sort_unstable_by_key(|(_, head)| head.label.path);
        }
        Ok(())
    }

    fn slots(&mut self, bucket: u64) -> Result<Range<Slot>> {
        if let Some(slots) = self.buckets.get(&bucket) {
            return Ok(slots.clone());
        }
        self.read_ahead(vec![bucket])?;
        Ok(self.buckets[&bucket].clone())
    }

    /// The note whose path is exactly `path`, byte for byte.
    pub fn at(&mut self, source: &str, path: &str) -> Result<Option<&(Id, Head<'t>)>> {
        let slots = self.slots(bucket(source, path))?;
        let notes = &self.notes[slots];
        let from = notes.partition_point(|(_, head)| head.label.path < path);
        let mut same_path = notes[from..].iter().take_while(|n| n.1.label.path == path);
        Ok(same_path.find(|(_, head)| head.label.source == source))
    }

    fn best_fits(&self, probe: &Probe, slots: Range<Slot>) -> SmallVec<[Slot; 2]> {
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
        let head = |slot: Slot| &self.notes[slot].1;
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

    fn first_fit(&mut self, linker: &Label, probes: &[Probe]) -> Result<Resolution> {
        for probe in probes {
            let bucket = probe.bucket();
            let slots = self.slots(bucket)?;
            let fits: Rc<[Slot]> = if slots.len() <= 4 {
                match self.best_fits(probe, slots)[..] {
                    [] => continue,
                    [only] => return Ok(Resolution::Bound(only)),
                    ref several => several.into(),
                }
            } else {
                let key = (bucket, probe.name.to_string(), probe.path_only);
                if !self.crowded.contains_key(&key) {
                    self.tables.spend(slots.len() / 8)?;
                    let fits = self.best_fits(probe, slots)[..].into();
                    self.crowded.insert(key.clone(), fits);
                }
                self.crowded[&key].clone()
            };
            if !fits.is_empty() {
                let same_source = probe.source == linker.source;
                return Ok(self.nearest(fits, if same_source { linker.path } else { "" }));
            }
        }
        Ok(Resolution::Missing)
    }

    /// Narrows `fits` to those that share the most folders with the note at `path`.
    fn nearest(&self, fits: Rc<[Slot]>, path: &str) -> Resolution {
        let path_of = |slot: &Slot| self.notes[*slot].1.label.path;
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
        self.first_fit(linker, &probes)
    }

    /// Resolves the target of a link in the note `linker`.
    pub fn target(&mut self, linker: &Label, link: &Link) -> Result<Resolution> {
        self.first_fit(linker, &target_probes(linker, link))
    }

    /// The verb of a link that binds to `target`, and whether it is inferred.
    pub fn verb<'a>(&self, link: &Link<'a>, target: Option<Slot>) -> (&'a str, bool) {
        let mut inferences = link.inferences.iter();
        while let (Some(verb), Some(wanted)) = (inferences.next(), inferences.next()) {
            let has_type = |slot: Slot| snake(self.notes[slot].1.label.note_type) == wanted;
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
                Resolution::Bound(slot) => self.notes[slot].0,
                _ => return Ok(None),
            },
        };
        let object = self.notes[target].0;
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
