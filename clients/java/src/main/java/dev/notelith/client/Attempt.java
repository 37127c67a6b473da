package dev.notelith.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.protobuf.Message;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;

/** One gRPC call to one server, with a blocking face. It ends with its scope at the latest. */
final class Attempt<Q, R extends Message> {
  static final long FOR_EVER = Long.MAX_VALUE;
  private static final int REPLIES_AHEAD = 4;

  private final Scope scope;
  private final Connection connection;
  private final Connection.Route route;
  private final ClientCall<Q, R> call;
  // The next three are guarded by this object's lock.
  private final Queue<R> replies = new ArrayDeque<>();
  private Status status;
  private Metadata trailers;

  Attempt(Scope scope, Connection connection, Connection.Route route, ClientCall<Q, R> call) {
    this.scope = scope;
    this.connection = connection;
    this.route = route;
    this.call = call;
    call.start(new Listener(), connection.headers());
    call.request(REPLIES_AHEAD);
  }

  /** Never waits. If the call has failed, the request is dropped and {@link #next} says why. */
  void send(Q request) {
    call.sendMessage(request);
  }

  void finishSending() {
    call.halfClose();
  }

  Attempt<Q, R> sendOnly(Q request) {
    send(request);
    finishSending();
    return this;
  }

  /** Whether {@link #next} would answer at once. */
  synchronized boolean hasNews() {
    return !replies.isEmpty() || status != null;
  }

  boolean awaitNews(long nanos) {
    return await(this::hasNews, nanos);
  }

  /** Waits until the server takes another request, or returns false if there is news first. */
  boolean awaitRoom() {
    await(() -> hasNews() || call.isReady(), FOR_EVER);
    return !hasNews();
  }

  /** The next reply, or null if the call has ended well. */
  R next() {
    awaitNews(FOR_EVER);
    R reply;
    synchronized (this) {
      reply = replies.poll();
      if (reply == null && !status.isOk()) {
        throw Errors.remote(status, trailers, route.address());
      }
    }
    if (reply != null) {
      call.request(1);
      connection.observe(Fields.revision(reply));
    }
    return reply;
  }

  private boolean await(BooleanSupplier condition, long nanos) {
    long start = System.nanoTime();
    boolean met = false;
    try {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      synchronized (this) {
        long left = nanos;
        while (!(met = condition.getAsBoolean()) && left > 0) {
          NANOSECONDS.timedWait(this, left);
          left = nanos - (System.nanoTime() - start);
        }
      }
    } catch (InterruptedException interrupt) {
      scope.interrupted();
    }
    scope.throwIfEnded();
    return met;
  }

  private final class Listener extends ClientCall.Listener<R> {
    @Override
    public void onMessage(R reply) {
      synchronized (Attempt.this) {
        replies.add(reply);
        Attempt.this.notifyAll();
      }
    }

    @Override
    public void onReady() {
      synchronized (Attempt.this) {
        Attempt.this.notifyAll();
      }
    }

    @Override
    public void onClose(Status ending, Metadata details) {
      if (ending.getCode() == Status.Code.UNAVAILABLE) {
        connection.leave(route);
      }
      synchronized (Attempt.this) {
        status = ending;
        trailers = details;
        Attempt.this.notifyAll();
      }
    }
  }
}
