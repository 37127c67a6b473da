//! Renaming in many stored notes at once, across cores.

use notelith_graph::proto::{File, ImportNotesRequest};
use notelith_graph::{Head, Id, NameKind, Rename};
use prost::Message;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::drafts::Rules;
use crate::errors::raise;
use crate::graph::Graph;

/// What a rename would do to some notes.
#[pyclass(frozen, get_all, module = "notelith._native")]
#[derive(Default)]
pub struct Renaming {
    batch: Vec<u8>,
    locked: Vec<Id>,
    failed: Vec<(Id, String)>,
    with_repeats: Vec<Id>,
}

#[pymethods]
impl Renaming {
    #[new]
    fn new(
        graph: &Graph,
        rules: &Rules,
        ids: Vec<Id>,
        names: (String, String, String),
        ignore_lock: bool,
    ) -> PyResult<Self> {
        let (kind, old, new) = names;
        let kind = match &*kind {
            "tag" => NameKind::Tag,
            "field" => NameKind::Field,
            "verb" => NameKind::Verb,
            _ => NameKind::Type,
        };
        let rename =
            Rename::new(kind, &old, &new).ok_or_else(|| PyValueError::new_err("no name"))?;
        let tables = graph.tables();
        let load =
            |id| Head::load(&tables, id).and_then(|head| Ok((id, head.text(&tables, id)?, head)));
        let notes = ids
            .into_iter()
            .map(load)
            .collect::<Result<Vec<_>, _>>()
            .map_err(raise)?;
        let options = rules.0.options;
        let outcomes: Vec<_> = (notes.par_iter().with_min_len(16))
            .map(|(_, data, head)| rename.apply(head.label.path, data, options, head.stamp.written))
            .collect();
        let (mut made, mut request) = (Self::default(), ImportNotesRequest::default());
        for ((id, _, head), outcome) in notes.iter().zip(outcomes) {
            match outcome {
                Ok(None) => {}
                Ok(Some(_)) if head.locked && !ignore_lock => made.locked.push(*id),
                Ok(Some(renamed)) => {
                    made.with_repeats.extend(renamed.has_repeat.then_some(*id));
                    request.files.push(File {
                        path: head.label.path.into(),
                        data: renamed.data.into(),
                        ..File::default()
                    });
                }
                Err(why) => made.failed.push((*id, why)),
            }
        }
        request.source.clone_from(&rules.0.source);
        made.batch = request.encode_to_vec();
        Ok(made)
    }
}
