//! The documents of a segment that have a word, a phrase or a prefix.

use crate::documents::Field;
use crate::postings::{BLOCK, Blocks, Cursor, Doc, Postings};
use crate::query::Pattern;
use crate::segment::Segment;
use crate::words::UNSTEMMED;

/// What finding a term costs, in postings.
const WORK_PER_TERM: usize = 128;

/// Calls `visit` with the documents that have the pattern, and how often: in order, and at most a
/// `BLOCK` at a time. Returns the work done, in postings.
pub fn occurrences(
    segment: &Segment,
    field: Field,
    pattern: &Pattern,
    mut visit: impl FnMut(&[Doc], &[u32]),
) -> usize {
    let mut found = Found::default();
    match pattern {
        Pattern::Terms(terms) if terms.len() == 1 => {
            let postings = segment.postings(&terms[0], field);
            return postings.map_or(0, |postings| each_block(postings, visit));
        }
        Pattern::Terms(terms) => found.phrase(segment, field, terms),
        Pattern::Prefix(prefix) => {
            let starts = [prefix.clone(), format!("{UNSTEMMED}{prefix}")];
            let terms = starts.iter().flat_map(|start| {
                let terms = segment.terms_from(start, field);
                terms.take_while(|(term, _)| term.starts_with(start.as_bytes()))
            });
            found.any(segment, field, terms.filter_map(|(_, postings)| postings));
        }
        Pattern::Any(terms) => {
            let all = Vec::from_iter(terms.iter().filter_map(|t| segment.postings(t, field)));
            if let [only] = all[..] {
                return each_block(only, visit);
            }
            found.any(segment, field, all.into_iter());
        }
    }
    for (docs, counts) in found.docs.chunks(BLOCK).zip(found.counts.chunks(BLOCK)) {
        visit(docs, counts);
    }
    found.work
}

fn each_block(postings: Postings, mut visit: impl FnMut(&[Doc], &[u32])) -> usize {
    let mut blocks = Blocks::new(postings);
    while blocks.advance(0) {
        let (docs, counts) = blocks.block();
        visit(docs, counts);
    }
    postings.document_count + WORK_PER_TERM
}

#[derive(Default)]
struct Found {
    docs: Vec<Doc>,
    counts: Vec<u32>,
    work: usize,
}

impl Found {
    /// A document counts the term that it has most often.
    fn any<'s>(
        &mut self,
        segment: &Segment,
        field: Field,
        terms: impl Iterator<Item = Postings<'s>>,
    ) {
        let mut most = Vec::new();
        for postings in terms {
            most.resize(segment.documents.columns[field as usize].ids.len(), 0);
            self.work += each_block(postings, |docs, counts| {
                for (&doc, &count) in docs.iter().zip(counts) {
                    most[doc as usize] = count.max(most[doc as usize]);
                }
            });
        }
        (self.docs, self.counts) = (0..).zip(most).filter(|&(_, count)| count > 0).unzip();
    }

    fn phrase(&mut self, segment: &Segment, field: Field, terms: &[String]) {
        let cursor = |term: &String| segment.postings(term, field).map(Cursor::new);
        let Some(mut cursors) = terms.iter().map(cursor).collect::<Option<Vec<_>>>() else {
            return;
        };
        let (mut doc, mut starts, mut positions) = (0, Vec::new(), Vec::new());
        'documents: loop {
            for cursor in &mut cursors {
                self.work += 4;
                let Some(next) = cursor.seek(doc) else { return };
                if next > doc {
                    doc = next;
                    continue 'documents;
                }
            }
            cursors[0].positions(&mut starts);
            for (offset, cursor) in (1..).zip(&mut cursors[1..]) {
                cursor.positions(&mut positions);
                starts.retain(|start| positions.binary_search(&(start + offset)).is_ok());
            }
            if !starts.is_empty() {
                self.docs.push(doc);
                self.counts.push(starts.len() as u32);
            }
            doc += 1;
        }
    }
}
