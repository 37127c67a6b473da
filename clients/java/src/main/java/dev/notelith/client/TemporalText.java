package dev.notelith.client;

import dev.notelith.v1.QueryValue;

/**
 * A time that {@code java.time} cannot hold exactly, as its ISO 8601 text. That is one with an
 * offset beyond 18 hours, or in a zone that this JVM lacks or reads otherwise.
 */
public record TemporalText(QueryValue.KindCase kind, String text) {
  @Override
  public String toString() {
    return text;
  }
}
