package dev.notelith.client;

/** How recent the state that answers a read must be. */
public enum Consistency {
  /** At least {@link Notelith#revision}, so a client reads its own writes on any node. */
  SESSION,
  /** Whatever the node has. */
  FASTEST,
  /** Every write that was acknowledged to anyone before the read began. */
  NEWEST
}
