package dev.notelith.client;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Supplier;

/**
 * The replies of a stream, for one thread to read once. Close it if you may stop before the end.
 *
 * @param <R> the type of a reply
 */
public final class Replies<R> implements Iterable<R>, AutoCloseable {
  private final Scope scope;
  private final Supplier<R> source;
  private volatile boolean closed;
  private RuntimeException failure;
  private R ahead;

  /** The source gives null at the end. */
  Replies(Scope scope, Supplier<R> source) {
    this.scope = scope;
    this.source = source;
  }

  /** Goes on from the last reply that was read. It waits for each, and throws if the call fails. */
  @Override
  public Iterator<R> iterator() {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        if (ahead == null) {
          ahead = read(source);
          if (ahead == null) {
            close();
          }
        }
        return ahead != null;
      }

      @Override
      public R next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        return read(source);
      }
    };
  }

  /** Null once closed. A failure is thrown again each time, so it never passes for the end. */
  R read(Supplier<R> from) {
    if (ahead != null) {
      R reply = ahead;
      ahead = null;
      return reply;
    }
    if (failure != null) {
      throw failure;
    }
    try {
      return closed ? null : from.get();
    } catch (RuntimeException error) {
      if (closed) {
        return null;
      }
      failure = error;
      scope.close();
      throw error;
    }
  }

  /** Cancels the stream. Any thread may call it, and a loop over the replies then ends. */
  @Override
  public void close() {
    closed = true;
    scope.close();
  }
}
