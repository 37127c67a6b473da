//! Conversions from a note's stored summary to the API's `Node` and `Note`.

use crate::ids::{Id, etag, hex, id_text, set_id};
use crate::notes::parsed_note::timestamp;
use crate::proto::{Node, Note};
use crate::storage::records::{DEFAULT_LANE, Head, Label};

/// Overwrites a node, keeping its buffers.
pub(crate) fn set_node(node: &mut Node, id: Id, label: &Label, depth: u32) {
    set_id(&mut node.id, id);
    label.source.clone_into(&mut node.source);
    label.path.clone_into(&mut node.path);
    label.title.clone_into(&mut node.title);
    label.note_type.clone_into(&mut node.r#type);
    node.depth = depth;
}

/// The note as a `Node` at this depth of a walk.
pub(crate) fn node(id: Id, label: &Label, depth: u32) -> Node {
    let mut node = Node::default();
    set_node(&mut node, id, label, depth);
    node
}

/// The note's lane, or the default one.
pub(crate) fn lane<'a>(head: &Head<'a>) -> &'a str {
    match head.lane {
        "" => DEFAULT_LANE,
        lane => lane,
    }
}

/// The note as a `Note` without its content.
pub(crate) fn summary(id: Id, head: &Head) -> Note {
    Note {
        id: id_text(id),
        source: head.label.source.into(),
        path: head.label.path.into(),
        title: head.label.title.into(),
        r#type: head.label.note_type.into(),
        permalink: head.permalink.into(),
        etag: etag(id, head.stamp.revision),
        revision: head.stamp.revision,
        tags: head.tags.iter().map(String::from).collect(),
        aliases: head.aliases.iter().map(String::from).collect(),
        lane: lane(head).into(),
        create_time: Some(timestamp(head.create_time())),
        update_time: Some(timestamp(head.update_time())),
        checksum: hex(head.checksum),
        size: head.size,
        locked: head.locked,
        ..Note::default()
    }
}
