package dev.notelith.client;

import java.util.Map;

/** A verb from one note to another, with the properties of the first line that states it. */
public record GraphRelationship(
    String type, String fromId, String toId, Map<String, Object> properties) {}
