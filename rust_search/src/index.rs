//! The keyword index, opened for reading at one commit and checked for damage.

use std::path::Path;
use std::sync::Arc;

use notelith_graph::Id;
use rustc_hash::FxHashMap;
use tantivy::columnar::ColumnValues;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::index::SegmentComponent;
use tantivy::{DocId, Index, ReloadPolicy, Result, SegmentReader, TantivyError};

use crate::writer::{COLUMNS, FIRST_OBSERVATION, FIRST_PASSAGE, OBSERVATION, TEXT, TITLE, schema};

/// For each text field: how many documents have it, and their terms in all.
pub type Totals = [(u64, u64); 3];

/// A Tantivy segment, with the columns and statistics that scoring needs.
pub struct Segment {
    pub reader: SegmentReader,
    /// Each document's note, and its place in `sources`. Dropped documents have the place 0.
    pub documents: Vec<(Id, u32)>,
    /// By the hashes of a source and a lane.
    pub sources: Vec<(Option<(u64, u64)>, Totals)>,
    pub lengths: Vec<FieldNormReader>,
    pub places: Arc<dyn ColumnValues<u64>>,
    pub categories: Arc<dyn ColumnValues<u64>>,
    pub last_id: Id,
}

/// The keyword index at one commit. `mark` is the text that the writer stored with it.
pub struct WordIndex {
    pub mark: String,
    pub(crate) segments: Vec<Arc<Segment>>,
}

fn damaged(problem: &str) -> TantivyError {
    TantivyError::InternalError(problem.into())
}

impl WordIndex {
    /// Opens the latest commit. Segments that `previous` has verified are not verified again.
    pub fn open(folder: &Path, previous: Option<&Self>) -> Result<Self> {
        let index = Index::open_in_dir(folder)?;
        if index.schema() != schema() {
            return Err(damaged("the index has other fields"));
        }
        // Read first, so that a commit meanwhile makes the mark too early and never too late.
        let mark = index.load_metas()?.payload.unwrap_or_default();
        let builder = index.reader_builder().reload_policy(ReloadPolicy::Manual);
        let searcher = builder.try_into()?.searcher();
        let known = previous.map_or(&[][..], |previous| &previous.segments);
        let load = |reader: &SegmentReader| {
            let mut known = known.iter();
            match known.find(|old| old.reader.segment_id() == reader.segment_id()) {
                Some(old) if old.reader.delete_opstamp() == reader.delete_opstamp() => {
                    return Ok(old.clone());
                }
                Some(_) => {}
                None => verify(&index, reader)?,
            }
            Segment::load(reader.clone()).map(Arc::new)
        };
        let segments = searcher.segment_readers().iter().map(load);
        let segments = segments.collect::<Result<_>>()?;
        Ok(Self { mark, segments })
    }
}

fn verify(index: &Index, reader: &SegmentReader) -> Result<()> {
    use SegmentComponent::{Delete, FastFields, FieldNorms, Positions, Postings, Terms};
    let mut meta = index.new_segment_meta(reader.segment_id(), reader.max_doc());
    let mut parts = vec![Postings, Positions, Terms, FastFields, FieldNorms];
    if let Some(stamp) = reader.delete_opstamp() {
        meta = meta.with_delete_meta(reader.num_deleted_docs(), stamp);
        parts.push(Delete);
    }
    for path in parts.into_iter().map(|part| meta.relative_path(part)) {
        if !index.directory().validate_checksum(&path)? {
            return Err(damaged("a file's checksum is wrong"));
        }
    }
    Ok(())
}

/// Adds `more` to `sum`, field by field.
pub fn add_totals(sum: &mut Totals, more: &Totals) {
    for (sum, more) in sum.iter_mut().zip(more) {
        *sum = (sum.0 + more.0, sum.1 + more.1);
    }
}

fn totals_of(places: &dyn ColumnValues<u64>, lengths: &[FieldNormReader], doc: DocId) -> Totals {
    let fields: &[_] = match places.get_val(doc) {
        FIRST_PASSAGE => &[TITLE, TEXT],
        FIRST_OBSERVATION.. => &[OBSERVATION],
        _ => &[TEXT],
    };
    let mut totals = Totals::default();
    for at in fields.iter().map(|field| field.field_id() as usize) {
        totals[at] = (1, lengths[at].fieldnorm(doc).into());
    }
    totals
}

impl Segment {
    /// One document's contribution to the totals.
    pub fn totals_of(&self, doc: DocId) -> Totals {
        totals_of(&*self.places, &self.lengths, doc)
    }

    fn load(reader: SegmentReader) -> Result<Self> {
        let column = |at: usize| -> Result<_> {
            let column = reader.fast_fields().u64(COLUMNS[at])?;
            Ok(column.first_or_default_col(0))
        };
        let (ids, hashes, places, categories) = (column(0)?, column(1)?, column(2)?, column(3)?);
        let lanes = column(4)?;
        let lengths = [TITLE, TEXT, OBSERVATION].map(|field| reader.get_fieldnorms_reader(field));
        let lengths = lengths.into_iter().collect::<Result<Vec<_>>>()?;
        let mut documents = vec![(0, 0); reader.max_doc() as usize];
        let mut sources = vec![(None, Totals::default())];
        let mut numbers = FxHashMap::default();
        for doc in reader.doc_ids_alive() {
            let hash = (hashes.get_val(doc), lanes.get_val(doc));
            let number = *numbers.entry(hash).or_insert_with(|| {
                sources.push((Some(hash), Totals::default()));
                sources.len() - 1
            });
            documents[doc as usize] = (ids.get_val(doc) as Id, number as u32);
            add_totals(&mut sources[number].1, &totals_of(&*places, &lengths, doc));
        }
        Ok(Self {
            last_id: documents.iter().map(|(id, _)| *id).max().unwrap_or(0),
            reader,
            documents,
            sources,
            lengths,
            places,
            categories,
        })
    }
}
