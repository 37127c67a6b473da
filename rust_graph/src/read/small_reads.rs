//! The commonest reads, answered from their requests' bytes with no help from the service.
//!
//! Each function gives `None` for a request that has anything more to it, or that would fail. The
//! service's handler then answers, so errors and rarer forms have one implementation.

use prost::Message;

use crate::error::Result;
use crate::graph::edges::Follow;
use crate::graph::resolve::look_up;
use crate::ids::Id;
use crate::memory::standpoint::Standpoint;
use crate::notes::rules::Rules;
use crate::proto::{Direction, GetNoteRequest, GetNoteResponse, TraverseRequest, TraverseResponse};
use crate::read::get::{get, note};
use crate::read::walk::Walk;
use crate::storage::records::source_of;
use crate::storage::tables::Tables;

/// A longer ref is left to the service, which has a limit for it.
const REF_BYTES: usize = 1024;

/// A decoded request.
pub enum SmallRead {
    Get(GetNoteRequest),
    Traverse(Box<TraverseRequest>),
}

/// The service's defaults. A request that asks for more than they allow is not small.
#[derive(Clone, Copy)]
pub struct Defaults {
    pub backlinks: usize,
    pub depth: usize,
    pub nodes: usize,
    pub edges_per_node: usize,
}

/// What a read needs of the source that it names.
pub struct ReadSource<'a> {
    pub rules: &'a Rules,
    /// If its pack describes memory.
    pub memory: Option<Standpoint<'a>>,
}

/// The number asked for, or `default` for zero. `None` unless it is from zero to `most`.
fn bounded(asked: i32, default: usize, most: usize) -> Option<usize> {
    let asked = usize::try_from(asked).ok().filter(|asked| *asked <= most)?;
    Some(if asked == 0 { default } else { asked })
}

/// The one note of `source` that an id or a plain name means.
fn only_note(tables: &dyn Tables, source: &str, name: &str) -> Result<Option<Id>> {
    if !(1..=REF_BYTES).contains(&name.len()) || name.contains('#') || name.starts_with("memory:") {
        return Ok(None);
    }
    let found = match name.strip_prefix("id:") {
        Some(digits) if digits.starts_with(['0', '+']) => None,
        Some(digits) => digits.parse().ok(),
        None => <[Id; 1]>::try_from(look_up(tables, source, name, "")?)
            .ok()
            .map(|[id]| id),
    };
    let Some(id) = found else { return Ok(None) };
    Ok((source_of(tables, id)? == Some(source)).then_some(id))
}

impl SmallRead {
    /// Decodes the request of an RPC, if it is of a kind that is answered here.
    pub fn decode(method: &str, request: &[u8]) -> Option<Self> {
        match method {
            "GetNote" => {
                let request = GetNoteRequest::decode(request).ok()?;
                request.as_of.is_none().then_some(Self::Get(request))
            }
            "Traverse" => {
                let own = TraverseRequest::decode(request).ok()?;
                let lists = own.relations.len() + own.types.len() + own.fields.len();
                let is_now = own.as_of.is_none() && own.valid_at.is_none();
                (lists == 0 && is_now && own.pack.is_empty()).then(|| Self::Traverse(own.into()))
            }
            _ => None,
        }
    }

    /// The request's `source`.
    pub fn source(&self) -> &str {
        match self {
            Self::Get(request) => &request.source,
            Self::Traverse(request) => &request.source,
        }
    }

    /// The serialised response.
    pub fn answer(
        &self,
        tables: &dyn Tables,
        source: &ReadSource,
        defaults: Defaults,
        revision: u64,
    ) -> Result<Option<Vec<u8>>> {
        let name = match self {
            Self::Get(request) => &request.r#ref,
            Self::Traverse(request) => &request.r#ref,
        };
        let Some(id) = only_note(tables, &source.rules.source, name)? else {
            return Ok(None);
        };
        match self {
            Self::Get(request) => {
                let most = defaults.backlinks;
                let Some(most) = bounded(request.max_backlinks, most, most) else {
                    return Ok(None);
                };
                let mut reply = match request.note_only {
                    true => GetNoteResponse {
                        note: note(tables, id, true)?,
                        ..GetNoteResponse::default()
                    },
                    false => get(tables, source.rules, id, most)?,
                };
                reply.revision = revision;
                Ok(Some(reply.encode_to_vec()))
            }
            Self::Traverse(request) => {
                let Some(walk) = walk_of(request, id, source, defaults) else {
                    return Ok(None);
                };
                let mut reply = walk.traverse(tables)?;
                let rest = TraverseResponse {
                    revision,
                    ..TraverseResponse::default()
                };
                rest.encode_raw(&mut reply);
                Ok(Some(reply))
            }
        }
    }
}

fn walk_of<'a>(
    request: &TraverseRequest,
    start: Id,
    source: &ReadSource<'a>,
    defaults: Defaults,
) -> Option<Walk<'a>> {
    let max_nodes = bounded(request.max_nodes, defaults.nodes, defaults.nodes)?;
    let edges = [max_nodes, defaults.nodes].map(|nodes| nodes * defaults.edges_per_node);
    Some(Walk {
        starts: vec![start],
        depth: bounded(request.depth, 1, defaults.depth)? as u32,
        follow: match Direction::try_from(request.direction).ok()? {
            Direction::Out => Follow::outward_only(),
            Direction::In => Follow::inward_only(),
            Direction::Both | Direction::Unspecified => Follow::default(),
        },
        types: None,
        max_nodes,
        max_edges: bounded(request.max_edges, edges[0], edges[1])?,
        as_of: None,
        memory: source.memory,
    })
}
