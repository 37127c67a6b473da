//! A cache of the notes that hold claims, read as of the revision that is asked about.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::graph::resolve::{Resolution, Resolver};
use crate::ids::Id;
use crate::memory::claims::{Claim, Holder};
use crate::memory::standpoint::Standpoint;
use crate::notes::draft::pack_head;
use crate::notes::names::{Probes, add_probes, literal_tier};
use crate::storage::records::{Head, Label, Stamp, Version};
use crate::storage::tables::{Tables, hides};
use crate::storage::texts::text;

/// Reading this many bytes as claims takes about as long as one read.
const BYTES_PER_READ: usize = 32;

/// A claim that is known to be about the subject at hand.
pub struct Stated {
    pub holder: Rc<Holder>,
    pub claim: Claim,
    /// Equal for equal values.
    pub key: String,
    pub object: Option<Id>,
}

/// Reads notes as claims, parsing each at most once.
pub struct ClaimReader<'t> {
    pub tables: &'t dyn Tables,
    pub at: Standpoint<'t>,
    resolver: Resolver<'t>,
    holders: FxHashMap<Id, Option<Rc<Holder>>>,
    past_heads: FxHashMap<Id, Vec<u8>>,
}

impl<'t> ClaimReader<'t> {
    /// A reader with an empty cache.
    pub fn new(tables: &'t dyn Tables, at: Standpoint<'t>) -> Self {
        Self {
            tables,
            at,
            resolver: Resolver::new(tables),
            holders: FxHashMap::default(),
            past_heads: FxHashMap::default(),
        }
    }

    /// The note's label and stamp at the standpoint, if it existed and is visible.
    pub fn version(&self, id: Id) -> Result<Option<(Label<'t>, Stamp)>> {
        if hides(self.tables, id, self.at.known_at)? {
            return Ok(None);
        }
        Ok(match self.at.known_at {
            None => Head::find(self.tables, id)?.map(|head| (head.label, head.stamp)),
            Some(revision) => Version::as_of(self.tables, id, revision)?
                .filter(|version| !version.deleted)
                .map(|version| (version.label(), version.stamp)),
        })
    }

    /// The note with its claims. `None` if it did not exist then, or is in another source.
    pub fn holder(&mut self, id: Id) -> Result<Option<Rc<Holder>>> {
        if let Some(known) = self.holders.get(&id) {
            return Ok(known.clone());
        }
        let (rules, mut holder) = (self.at.rules, None);
        if let Some((label, stamp)) = self.version(id)?
            && label.source == rules.source
        {
            let data = &*text(self.tables, id, &stamp)?;
            self.tables.spend(data.len() / BYTES_PER_READ)?;
            let reading = rules.read(label.path, data, stamp.written)?;
            let read = Holder::new(id, (label, stamp), reading, self.at.ontology, rules.options);
            holder = Some(Rc::new(read));
        }
        Ok(self.holders.entry(id).or_insert(holder).clone())
    }

    /// Whether a name in `holder` means the note `id`. An empty one means the holder itself.
    ///
    /// Names of the past are not indexed, so there the note's own names are tried as well. The
    /// edges of that time have already shown that the holder linked to it.
    pub fn means(&mut self, holder: &Holder, name: &str, id: Id) -> Result<bool> {
        if name.is_empty() {
            return Ok(holder.id == id);
        }
        let label = holder.label();
        if let Resolution::Bound(slot) = self.resolver.name(&label, name)?
            && self.resolver.note(slot).0 == id
        {
            return Ok(true);
        }
        let Some(head) = self.past_head(id)? else {
            return Ok(false);
        };
        let mut probes = Probes::new();
        add_probes(&mut probes, &label, name);
        let mut in_source = probes.iter().filter(|p| p.source == head.label.source);
        Ok(in_source.any(|probe| literal_tier(probe, &head).is_some()))
    }

    fn past_head(&mut self, id: Id) -> Result<Option<Head<'_>>> {
        if self.at.known_at.is_some()
            && !self.past_heads.contains_key(&id)
            && let Some((label, stamp)) = self.version(id)?
        {
            let data = &*text(self.tables, id, &stamp)?;
            self.tables.spend(data.len() / BYTES_PER_READ)?;
            let reading = self.at.rules.read(label.path, data, stamp.written)?;
            let head = pack_head(label.source, label.path, data, stamp, &reading);
            self.past_heads.insert(id, head);
        }
        Ok(self.past_heads.get(&id).and_then(|head| Head::unpack(head)))
    }
}
