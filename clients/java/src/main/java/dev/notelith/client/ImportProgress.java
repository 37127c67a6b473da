package dev.notelith.client;

/**
 * How far an import has come.
 *
 * @param files how many have been stored, found unchanged or listed as failed
 * @param revision the store's revision after them
 */
public record ImportProgress(long files, long revision) {}
