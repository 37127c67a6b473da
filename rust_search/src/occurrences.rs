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
    visit: impl FnMut(&[Doc], &[u32]),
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
            let mut all = Vec::from_iter(terms.iter().filter_map(|t| segment.postings(t, field)));
            all.sort_by_key(|postings| postings.document_count);
            let Some(longest) = all.pop() else { return 0 };
            found.any(segment, field, all.into_iter());
            return found.work + found.beside(longest, visit);
        }
    }
    found.drain(visit);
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
        // A byte for each document is quick to scan, and a higher count would hardly raise a score.
        let (mut most, mut total) = (Vec::<u8>::new(), 0);
        let documents = segment.documents.columns[field as usize].ids.len();
        for postings in terms {
            most.resize(documents.next_multiple_of(8), 0);
            total += postings.document_count;
            self.work += each_block(postings, |docs, counts| {
                for (&doc, &count) in docs.iter().zip(counts) {
                    most[doc as usize] = (count.min(255) as u8).max(most[doc as usize]);
                }
            });
        }
        self.docs.reserve(total.min(documents));
        self.counts.reserve(total.min(documents));
        for (first, eight) in (0..).step_by(8).zip(most.as_chunks().0) {
            let mut rest = u64::from_le_bytes(*eight);
            while rest != 0 {
                let at = rest.trailing_zeros() / 8;
                self.docs.push(first + at);
                self.counts.push(eight[at as usize].into());
                rest &= !(0xFF << (8 * at));
            }
        }
    }

    /// Visits these documents and a term's together. The term has most of them as a rule, so that
    /// most of its blocks pass as they are.
    fn beside(&self, postings: Postings, mut visit: impl FnMut(&[Doc], &[u32])) -> usize {
        let mut own = self.docs.iter().zip(&self.counts).peekable();
        let (mut more, mut both) = (Vec::new(), Found::default());
        let work = each_block(postings, |docs, counts| {
            let mut at = 0;
            while let Some((&doc, &count)) = own.next_if(|own| Some(own.0) <= docs.last()) {
                at += docs[at..].iter().take_while(|&&other| other < doc).count();
                if docs[at] != doc || counts[at] < count {
                    more.push((at, doc, count));
                }
            }
            if more.is_empty() {
                return visit(docs, counts);
            }
            at = 0;
            for (before, doc, count) in more.drain(..) {
                both.extend(&docs[at..before], &counts[at..before]);
                both.extend(&[doc], &[count]);
                at = before + usize::from(docs[before] == doc);
            }
            both.extend(&docs[at..], &counts[at..]);
            both.drain(&mut visit);
        });
        let rest = self.docs.len() - own.len();
        both.extend(&self.docs[rest..], &self.counts[rest..]);
        both.drain(visit);
        work
    }

    fn extend(&mut self, docs: &[Doc], counts: &[u32]) {
        self.docs.extend(docs);
        self.counts.extend(counts);
    }

    fn drain(&mut self, mut visit: impl FnMut(&[Doc], &[u32])) {
        for (docs, counts) in self.docs.chunks(BLOCK).zip(self.counts.chunks(BLOCK)) {
            visit(docs, counts);
        }
        self.docs.clear();
        self.counts.clear();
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
