//! The record of what a note added to the indexes, as a msgpack array.

use smallvec::SmallVec;

use crate::error::Result;
use crate::ids::Id;
use crate::storage::msgpack::{Packer, Unpacker};
use crate::storage::records::{Label, Strings, damaged, record};
use crate::storage::tables::{Table, Tables};

/// A link, by the note that holds it and its place among that note's links.
pub type LinkAt = (Id, u32);

/// An entry of `notes::claim_index`: a run, and a time in that index's unit.
pub type ClaimEntry = (u64, u32);

/// The entries that a note added to the indexes, kept so that they can be removed without parsing
/// it.
#[derive(Clone, Debug, Default)]
pub struct Footprint<'a> {
    /// With the note's source and path, its links can be bound without reading its head.
    pub source: &'a str,
    pub path: &'a str,
    /// Little-endian 64-bit terms, sorted and distinct.
    pub terms: &'a [u8],
    pub links: Vec<Link<'a>>,
    /// Its entries in the index of claims.
    pub claims: Vec<ClaimEntry>,
}

/// A relation, reduced to what binding it needs. Empty text stands for none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Link<'a> {
    pub target: &'a str,
    /// The target with its `#heading`, which is tried first as a name.
    pub whole_target: &'a str,
    pub subject: &'a str,
    pub verb: &'a str,
    /// Pairs of verb and target type (empty for any). The first that fits replaces `verb`.
    pub inferences: Strings<'a>,
    pub line: u32,
    /// The path that a link definition gives it, which is tried first.
    pub defined_path: &'a str,
    pub markdown: bool,
    /// A Markdown link's target may be a name even without an extension, as in Obsidian.
    pub by_name: bool,
    /// It is not listed as unresolved: it names an attachment, a tag or a folder.
    pub optional: bool,
    pub inbound: bool,
}

impl<'a> Footprint<'a> {
    /// Reads the footprint of a note that must exist.
    pub fn load(tables: &'a dyn Tables, id: Id) -> Result<Self> {
        let record = record(tables, Table::Footprints, id)?;
        tables.spend(record.len() / 1024)?;
        Self::unpack(record).ok_or_else(|| damaged(Table::Footprints, id))
    }

    /// Whether a note has this exact term. It does not decode the links.
    pub fn has_term(tables: &dyn Tables, id: Id, term: u64) -> Result<bool> {
        let mut fields = Unpacker(record(tables, Table::Footprints, id)?);
        let terms = fields.array().and_then(|_| fields.bytes());
        let (terms, _) = terms
            .ok_or_else(|| damaged(Table::Footprints, id))?
            .as_chunks();
        let found = terms.binary_search_by_key(&term, |&own| u64::from_le_bytes(own));
        Ok(found.is_ok())
    }

    /// The packed `Outline` in a record. It does not decode the links.
    pub fn outline(record: &[u8]) -> Option<&[u8]> {
        let mut fields = Unpacker(record);
        fields.array().and(fields.bytes()).and(fields.bytes())
    }

    /// The link at `ordinal`. `id` names the note in the error if there is none.
    pub fn link(&self, id: Id, ordinal: u32) -> Result<&Link<'a>> {
        let link = self.links.get(ordinal as usize);
        link.ok_or_else(|| damaged(Table::Footprints, id))
    }

    /// All of the note's label that binding its links needs.
    pub fn linker(&self) -> Label<'a> {
        Label {
            source: self.source,
            path: self.path,
            ..Label::default()
        }
    }

    /// The note's terms, in order.
    pub fn terms(&self) -> impl Iterator<Item = u64> + use<'a> {
        let (terms, _) = self.terms.as_chunks();
        terms.iter().map(|&term| u64::from_le_bytes(term))
    }

    /// Decodes a record. `None` if it is malformed.
    pub fn unpack(record: &'a [u8]) -> Option<Self> {
        let mut fields = Unpacker(record);
        fields.array()?;
        let (terms, _outline) = (fields.bytes()?, fields.bytes()?);
        let (source, path) = (fields.text()?, fields.text()?);
        let count = fields.array()? as usize;
        let mut links = Vec::with_capacity(count.min(record.len()));
        for _ in 0..count {
            links.push(fields.link()?);
        }
        let claims = (0..fields.array()?).map(|_| {
            fields.array()?;
            Some((fields.int()? as u64, fields.int()? as u32))
        });
        let claims = claims.collect::<Option<_>>()?;
        Some(Self {
            source,
            path,
            terms,
            links,
            claims,
        })
    }

    /// Encodes a footprint from its parts.
    pub fn pack(
        linker: &Label,
        terms: &[u64],
        outline: &[u8],
        links: &[Link],
        claims: &[ClaimEntry],
    ) -> Vec<u8> {
        let terms: SmallVec<[u8; 512]> = terms.iter().flat_map(|t| t.to_le_bytes()).collect();
        let mut record = Vec::with_capacity(terms.len() + outline.len() + 48 * links.len() + 64);
        let mut out = Packer(&mut record);
        out.array(6)
            .bytes(&terms)
            .bytes(outline)
            .text(linker.source)
            .text(linker.path);
        out.array(links.len() as u32);
        for link in links {
            out.link(link);
        }
        out.array(claims.len() as u32);
        for &(run, time) in claims {
            out.array(2).int(run as i64).int(time.into());
        }
        record
    }
}

impl Packer<'_> {
    fn link(&mut self, link: &Link) -> &mut Self {
        self.array(11)
            .text(link.target)
            .text(link.whole_target)
            .text(link.subject)
            .text(link.verb)
            .strings(link.inferences)
            .int(link.line.into())
            .text(link.defined_path)
            .flag(link.markdown)
            .flag(link.by_name)
            .flag(link.optional)
            .flag(link.inbound)
    }
}

impl<'a> Unpacker<'a> {
    fn link(&mut self) -> Option<Link<'a>> {
        self.array()?;
        Some(Link {
            target: self.text()?,
            whole_target: self.text()?,
            subject: self.text()?,
            verb: self.text()?,
            inferences: self.strings()?,
            line: self.int()? as u32,
            defined_path: self.text()?,
            markdown: self.flag()?,
            by_name: self.flag()?,
            optional: self.flag()?,
            inbound: self.flag()?,
        })
    }
}
