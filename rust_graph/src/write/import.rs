//! One batch of an import: drafted across cores, then stored in one revision.

use bytes::Bytes;
use notelith_parser::Millis;
use prost::Message;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::access::scope::Scope;
use crate::cores::ahead;
use crate::error::{Error, Result};
use crate::graph::resolve::Resolver;
use crate::ids::{Id, etag, hex, id_text};
use crate::notes::draft::Draft;
use crate::notes::names::bucket;
use crate::notes::parsed_note::millis;
use crate::notes::rules::Rules;
use crate::proto::{FailedFile, File, ImportNotesRequest, ImportNotesResponse, Warning};
use crate::read::sieve::{Sieves, Verdict, is_valid};
use crate::storage::records::Head;
use crate::storage::tables::Tables;
use crate::write::apply::{Put, apply};

/// A smaller batch is unlikely to be one of many, and somebody waits for it.
const LARGE_BATCH_FILES: usize = 1000;

/// An `ImportNotesRequest` on its way into the store.
pub struct Batch {
    pub request: ImportNotesRequest,
    /// The paths whose notes must keep their bytes, because a bound folder has their files.
    pub protected: FxHashSet<String>,
    /// The deleted notes that come back with their ids, by path.
    pub revived: FxHashMap<String, Id>,
    /// One for each of the request's files, once they are drafted.
    drafts: Vec<std::result::Result<(Draft, Verdict), FailedFile>>,
}

/// The outcome of storing a batch.
pub struct Imported {
    /// Without its revision and findings.
    pub reply: ImportNotesResponse,
    /// The notes that have a new version.
    pub ids: Vec<Id>,
    /// Those of them that the sieves did not find plainly valid.
    pub suspects: Vec<Id>,
    /// How many of the others have each type.
    pub valid_types: FxHashMap<String, u32>,
    pub next_id: Id,
}

fn failure(path: &str, error_reason: &str, reason: &str) -> FailedFile {
    FailedFile {
        path: path.into(),
        reason: reason.into(),
        error_reason: error_reason.into(),
    }
}

fn failure_from(path: &str, error: Error) -> FailedFile {
    let Error::Refused {
        reason, message, ..
    } = error
    else {
        return failure(path, "INTERNAL", &format!("{error:?}"));
    };
    let cause = message.strip_prefix(path).unwrap_or(&message);
    let cause = match cause.strip_prefix(':') {
        Some(rest) if !rest.starts_with(' ') => &format!("line {rest}"),
        Some(rest) => rest.trim_start(),
        None => cause,
    };
    failure(path, reason, cause)
}

impl Batch {
    /// Decodes a serialised `ImportNotesRequest`.
    pub fn decode(request: Bytes) -> Result<Self> {
        let request = ImportNotesRequest::decode(request).map_err(|error| Error::Refused {
            reason: "INVALID_ARGUMENT",
            message: format!("the request is not an ImportNotesRequest: {error}"),
            metadata: Vec::new(),
        })?;
        Ok(Self {
            request,
            protected: FxHashSet::default(),
            revived: FxHashMap::default(),
            drafts: Vec::new(),
        })
    }

    /// Parses every file across cores. `now` is the write time of those that give none.
    pub fn draft(&mut self, rules: &Rules, sieves: &Sieves, now: Millis) {
        let drafts = self.request.files.par_iter().map(|file| {
            let (written, data) = (
                file.write_time.as_ref().map_or(now, millis),
                file.data.clone(),
            );
            Draft::inspecting(rules, &file.path, data, written, |own| sieves.verdict(own))
                .map_err(|error| failure_from(&file.path, error))
        });
        self.drafts = match self.request.files.len() {
            ..LARGE_BATCH_FILES => drafts.collect(),
            _ => ahead(|| drafts.collect()),
        };
    }

    /// Stores every file that is new or differs, except those whose path is in `leave_out`. A
    /// file that `scope` does not permit fails.
    pub fn store(
        &self,
        tables: &mut dyn Tables,
        revision: u64,
        mut next_id: Id,
        leave_out: &FxHashSet<String>,
        scope: Option<&Scope>,
    ) -> Result<Imported> {
        let mut reply = ImportNotesResponse::default();
        let mut puts = Vec::with_capacity(self.drafts.len());
        let mut seen = FxHashMap::<&str, &Bytes>::default();
        seen.reserve(self.drafts.len());
        let mut resolver = Resolver::new(tables);
        let drafts = self.drafts.iter().flatten();
        resolver.read_ahead(
            drafts
                .map(|own| own.0.label())
                .map(|l| bucket(l.source, l.path))
                .collect(),
        )?;
        let mut verdicts = Vec::with_capacity(self.drafts.len());
        for (file, draft) in self.request.files.iter().zip(&self.drafts) {
            let path = file.path.as_str();
            let (draft, verdict) = match draft {
                _ if leave_out.contains(path) => continue,
                Ok(draft) => draft,
                Err(failed) => {
                    reply.failed.push(failed.clone());
                    continue;
                }
            };
            if let Some(first) = seen.get(path) {
                if **first == file.data {
                    reply.unchanged += 1;
                } else {
                    let reason = "the batch already holds other bytes for this path";
                    reply.failed.push(failure(path, "NOTE_EXISTS", reason));
                }
                continue;
            }
            let head = draft.head();
            let stored = resolver.at(head.label.source, path)?;
            let known = (stored.map(|note| note.0)).or_else(|| self.revived.get(path).copied());
            let id = known.unwrap_or(next_id);
            match scope.map(|scope| scope.permit(tables, id, Some(&head))) {
                Some(Err(refusal @ Error::Refused { .. })) => {
                    reply.failed.push(failure_from(path, refusal));
                    continue;
                }
                outcome => outcome.transpose()?,
            };
            let (id, version) = match stored {
                Some((id, old))
                    if old.checksum == head.checksum
                        && old.has_text(tables, *id, &file.data)? =>
                {
                    reply.unchanged += 1;
                    (*id, old.stamp.revision)
                }
                _ => {
                    if let Some(failed) = unmet_precondition(file, stored) {
                        reply.failed.push(failed);
                        continue;
                    }
                    if self.protected.contains(path) && file.etag.is_empty() {
                        let reason = "the source's folder has another file at this path: \
                                      import into another source";
                        reply.failed.push(failure(path, "NOTE_EXISTS", reason));
                        continue;
                    }
                    next_id += Id::from(known.is_none());
                    reply.created += u32::from(stored.is_none());
                    reply.updated += u32::from(stored.is_some());
                    reply
                        .warnings
                        .extend(draft.warnings.iter().map(|w| Warning {
                            line: w.line,
                            message: w.message.clone(),
                            path: path.into(),
                        }));
                    let is_new = known.is_none();
                    puts.push(Put { id, draft, is_new });
                    verdicts.push((id, head.label, verdict));
                    (id, revision)
                }
            };
            seen.insert(path, &file.data);
            if self.request.list_stored {
                reply.stored.push(File {
                    path: path.into(),
                    id: id_text(id),
                    etag: etag(id, version),
                    checksum: hex(head.checksum),
                    ..File::default()
                });
            }
        }
        drop(resolver);
        apply(tables, revision, &puts, &[])?;
        let (mut resolver, mut suspects) = (Resolver::new(tables), Vec::new());
        let mut valid_types = FxHashMap::<&str, u32>::default();
        for (id, label, verdict) in verdicts {
            match is_valid(&mut resolver, &label, verdict)? {
                true => *valid_types.entry(label.note_type).or_default() += 1,
                false => suspects.push(id),
            }
        }
        Ok(Imported {
            reply,
            suspects,
            valid_types: valid_types
                .into_iter()
                .map(|(name, count)| (name.into(), count))
                .collect(),
            ids: puts.iter().map(|put| put.id).collect(),
            next_id,
        })
    }
}

fn unmet_precondition(file: &File, stored: Option<&(Id, Head)>) -> Option<FailedFile> {
    let current = || stored.map(|(id, head)| etag(*id, head.stamp.revision));
    if file.create_only && stored.is_some() {
        let reason = "a note with other bytes is at this path";
        Some(failure(&file.path, "NOTE_EXISTS", reason))
    } else if !file.etag.is_empty() && current().as_ref() != Some(&file.etag) {
        let reason = "the etag is stale: the note has changed in the store";
        Some(failure(&file.path, "STALE_ETAG", reason))
    } else {
        None
    }
}
