package dev.notelith.client;

/** A note in a result. Its id is a ref for any other call. */
public record GraphNote(String id, String source, String path, String title, String type) {}
