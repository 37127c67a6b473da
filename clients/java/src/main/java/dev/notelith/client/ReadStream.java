package dev.notelith.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.ByteString;
import dev.notelith.v1.Read;
import dev.notelith.v1.ReadResult;
import dev.notelith.v1.ReadServiceGrpc;
import dev.notelith.v1.ReadStreamRequest;
import dev.notelith.v1.ReadStreamResponse;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** One {@code ReadStream} call. Its callers and its replies send the batches: it has no thread. */
final class ReadStream {
  static final long IDLE_NANOS = SECONDS.toNanos(1);

  /** Reads queue up behind unanswered batches, but no longer than this, since those may be slow. */
  static final long LONGEST_HOLD = MILLISECONDS.toNanos(2);

  private static final int BATCHES_IN_FLIGHT = 2;
  private static final int BATCH_READS = 1_000;
  private static final int BATCH_BYTES = 64 << 10;
  // For how long reads are plain calls once a server has refused the stream, or has not known it.
  private static final long AFTER_REFUSAL = SECONDS.toNanos(1);
  private static final long AFTER_UNIMPLEMENTED = SECONDS.toNanos(60);

  /** One attempt at a read. Its result is null if it must be a plain call instead. */
  static final class Pending {
    final CompletableFuture<ReadResult> result = new CompletableFuture<>();
    private final Read.Builder read;
    private final Deadline deadline;

    Pending(String method, ByteString request, Deadline deadline) {
      this.read = Read.newBuilder().setMethod(method).setRequest(request);
      this.deadline = deadline;
    }
  }

  private final Connection connection;
  private final Connection.Route route;
  private final ClientCall<ReadStreamRequest, ReadStreamResponse> call;
  // The rest, and sending on the call, are guarded by this object's lock.
  private final Map<Long, Pending> unsent = new LinkedHashMap<>();
  private final Map<Long, Pending> sent = new HashMap<>();
  private final List<Long> cancelled = new ArrayList<>();
  private long lastId;
  private int inFlight;
  private boolean closed;
  private long plainUntil = System.nanoTime();

  ReadStream(Connection connection, Connection.Route route) {
    this.connection = connection;
    this.route = route;
    // The call outlives the context of the read that opens it.
    Context outer = Context.ROOT.attach();
    try {
      call = route.channel().newCall(ReadServiceGrpc.getReadStreamMethod(), CallOptions.DEFAULT);
      call.start(new Listener(), connection.headers());
      call.request(Integer.MAX_VALUE);
    } finally {
      Context.ROOT.detach(outer);
    }
    retireIfIdleSince(0);
  }

  /** Returns false if the call has ended. */
  synchronized boolean add(Pending pending) {
    if (closed) {
      return false;
    }
    pending.read.setId(++lastId);
    unsent.put(lastId, pending);
    send();
    return true;
  }

  /** Sends a read that has been held for too long. */
  synchronized void hurry(Pending pending) {
    while (!closed && unsent.containsKey(pending.read.getId())) {
      inFlight = 0;
      send();
    }
  }

  /** Forgets a read whose caller has left, and tells the server if it has been sent. */
  synchronized void withdraw(Pending pending) {
    long id = pending.read.getId();
    unsent.remove(id);
    if (sent.remove(id) != null) {
      cancelled.add(id);
      send();
    }
  }

  synchronized boolean mayBeReplaced() {
    return System.nanoTime() - plainUntil >= 0;
  }

  private void send() {
    if (closed || (cancelled.isEmpty() && (unsent.isEmpty() || inFlight >= BATCHES_IN_FLIGHT))) {
      return;
    }
    // The client's revision only grows, so its present one serves every read that is queued.
    var batch = ReadStreamRequest.newBuilder().setConsistency(connection.consistency());
    batch.addAllCancelledIds(cancelled);
    cancelled.clear();
    int size = 0;
    for (var queue = unsent.values().iterator(); queue.hasNext(); queue.remove()) {
      Pending pending = queue.next();
      size += pending.read.getRequest().size();
      if (size > BATCH_BYTES || batch.getReadsCount() == BATCH_READS) {
        break;
      }
      long wait = Math.max(pending.deadline.timeRemaining(MILLISECONDS), 0) + 1;
      batch.addReads(pending.read.setTimeoutMs((int) Math.min(wait, Integer.MAX_VALUE)));
      sent.put(pending.read.getId(), pending);
    }
    inFlight += batch.getReadsCount() > 0 ? 1 : 0;
    call.sendMessage(batch.build());
  }

  private void retireIfIdleSince(long id) {
    Runnable check =
        () -> {
          synchronized (this) {
            if (closed) {
              return;
            } else if (lastId == id && sent.isEmpty() && unsent.isEmpty()) {
              closed = true;
              call.halfClose();
            } else {
              retireIfIdleSince(lastId);
            }
          }
        };
    CompletableFuture.delayedExecutor(IDLE_NANOS, NANOSECONDS, Runnable::run).execute(check);
  }

  private final class Listener extends ClientCall.Listener<ReadStreamResponse> {
    @Override
    public void onMessage(ReadStreamResponse reply) {
      synchronized (ReadStream.this) {
        for (ReadResult result : reply.getResultsList()) {
          Pending pending = sent.remove(result.getId());
          if (pending != null) {
            pending.result.complete(result);
          }
        }
        inFlight = Math.max(inFlight - 1, 0);
        send();
      }
    }

    /** A break fails each unanswered read. After any other ending they become plain calls. */
    @Override
    public void onClose(Status status, Metadata trailers) {
      boolean isBreak = status.getCode() == Status.Code.UNAVAILABLE;
      if (isBreak) {
        connection.leave(route);
      }
      var unanswered = new ArrayList<Pending>();
      synchronized (ReadStream.this) {
        if (!closed && !isBreak) {
          boolean isUnknown = status.getCode() == Status.Code.UNIMPLEMENTED;
          plainUntil = System.nanoTime() + (isUnknown ? AFTER_UNIMPLEMENTED : AFTER_REFUSAL);
        }
        closed = true;
        unanswered.addAll(sent.values());
        unanswered.addAll(unsent.values());
      }
      for (Pending pending : unanswered) {
        if (isBreak) {
          pending.result.completeExceptionally(Errors.remote(status, trailers, route.address()));
        } else {
          pending.result.complete(null);
        }
      }
    }
  }
}
