package dev.notelith.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.collect.Iterators;
import dev.notelith.v1.Change;
import dev.notelith.v1.HistoryServiceGrpc;
import dev.notelith.v1.WatchRequest;
import dev.notelith.v1.WatchResponse;
import io.grpc.Status;
import java.time.Duration;
import java.util.Iterator;
import java.util.Optional;

/**
 * Changes as they are committed: each whole, once and in order, for one thread to read. After a
 * break it goes on from its last revision, however long the server is away.
 */
public final class Watch implements Iterable<Change>, AutoCloseable {
  private final Scope scope;
  private final WatchRequest request;
  private final Replies<Change> changes;
  // Null between a break and the time to reconnect.
  private Attempt<WatchRequest, WatchResponse> attempt;
  private long reconnectAt;
  private Change.Builder unfinished;
  private volatile long revision;

  Watch(Caller caller, WatchRequest request) {
    this.request = request;
    scope = caller.scopeWithoutDeadline();
    changes = new Replies<>(scope, () -> nextChange(Attempt.FOR_EVER));
    try {
      awaitCheckpoint();
    } catch (RuntimeException error) {
      scope.close();
      throw error;
    }
  }

  /** Waits for each change, and ends only when the watch is closed. */
  @Override
  public Iterator<Change> iterator() {
    return Iterators.transform(changes.iterator(), this::handOver);
  }

  /** The next change, unless the time passes first or the watch is closed. */
  public Optional<Change> poll(Duration timeout) {
    long nanos = Math.max(0, NANOSECONDS.convert(timeout));
    return Optional.ofNullable(changes.read(() -> nextChange(nanos))).map(this::handOver);
  }

  /** Every change up to this has been read. It is the {@code after_revision} of a later watch. */
  public long revision() {
    return revision;
  }

  /** Any thread may call it, and a loop over the changes then ends. */
  @Override
  public void close() {
    changes.close();
  }

  /** The revision moves here and not on receipt, since {@code hasNext} looks one change ahead. */
  private Change handOver(Change change) {
    revision = change.getRevision();
    return change;
  }

  private void awaitCheckpoint() {
    while (true) {
      try {
        open(request);
        revision = nextReply().getRevision();
        return;
      } catch (NotelithException error) {
        scope.retryOrThrow(error);
      }
    }
  }

  private void open(WatchRequest from) {
    attempt = scope.attempt(HistoryServiceGrpc.getWatchMethod()).sendOnly(from);
  }

  private WatchResponse nextReply() {
    WatchResponse reply = attempt.next();
    if (reply == null) {
      throw Errors.local(Status.Code.UNAVAILABLE, "the server ended the watch");
    }
    scope.succeeded();
    return reply;
  }

  private Change nextChange(long nanos) {
    long start = System.nanoTime();
    while (true) {
      long left = Math.max(0, nanos - (System.nanoTime() - start));
      if (attempt == null) {
        long pause = reconnectAt - System.nanoTime();
        scope.sleep(Math.min(pause, left));
        if (pause > left) {
          return null;
        }
        open(request.toBuilder().setAfterRevision(revision).build());
      } else if (!attempt.awaitNews(left)) {
        return null;
      } else {
        Change change = receive();
        if (change != null) {
          return change;
        }
      }
    }
  }

  /** Null unless the reply completes a change. */
  private Change receive() {
    WatchResponse reply;
    try {
      reply = nextReply();
    } catch (NotelithException error) {
      reconnectAt = System.nanoTime() + scope.pauseAfter(error);
      attempt = null;
      // The revision has not passed this change, so the next stream sends all of it.
      unfinished = null;
      return null;
    }
    if (reply.hasChange()) {
      unfinished =
          unfinished == null
              ? reply.getChange().toBuilder()
              : unfinished.addAllVersions(reply.getChange().getVersionsList());
    }
    if (reply.getPartial()) {
      return null;
    }
    if (!reply.hasChange()) {
      revision = Math.max(revision, reply.getRevision());
      return null;
    }
    Change whole = unfinished.build();
    unfinished = null;
    return whole;
  }
}
