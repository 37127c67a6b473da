package dev.notelith.client;

import java.util.List;

/** Notes in order, and the relationship between each and the next, in either direction. */
public record GraphPath(List<GraphNote> notes, List<GraphRelationship> relationships) {}
