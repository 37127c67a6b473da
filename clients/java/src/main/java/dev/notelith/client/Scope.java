package dev.notelith.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.Message;
import dev.notelith.v1.ReadResult;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Deadline;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;

/**
 * The life of one operation, over all its attempts and the pauses between them. One thread runs it,
 * and any may end it.
 */
final class Scope implements AutoCloseable {
  private static final long FIRST_PAUSE = MILLISECONDS.toNanos(50);
  private static final long LONGEST_PAUSE = SECONDS.toNanos(2);
  private static final long PATIENCE = SECONDS.toNanos(30);

  private final Connection connection;
  private final Deadline deadline;
  private final Context.CancellableContext context = Context.current().withCancellation();
  private final CountDownLatch ended = new CountDownLatch(1);
  private int failures;
  private long failingSince;

  /** The deadline may be null. */
  Scope(Connection connection, Deadline deadline) {
    this.connection = connection;
    this.deadline = deadline;
    connection.add(this);
    context.addListener(
        cancelled -> {
          connection.remove(this);
          ended.countDown();
        },
        Runnable::run);
  }

  <Q, R extends Message> Attempt<Q, R> attempt(MethodDescriptor<Q, R> method) {
    throwIfEnded();
    Connection.Route route = connection.route();
    // A call is bound to the context that is current when it is made.
    Context outer = context.attach();
    try {
      ClientCall<Q, R> call =
          route.channel().newCall(method, CallOptions.DEFAULT.withDeadline(deadline));
      return new Attempt<>(this, connection, route, call);
    } finally {
      context.detach(outer);
    }
  }

  /** Makes one attempt at a small read, with others. Null means that it must be a plain call. */
  <R extends Message> R gather(MethodDescriptor<?, R> method, Message request) {
    throwIfEnded();
    Connection.Route route = connection.route();
    if (route.gatherer() == null) {
      return null;
    }
    var read = new ReadStream.Pending(method.getBareMethodName(), request.toByteString(), deadline);
    ReadStream stream = route.gatherer().add(connection, route, read);
    ReadResult result = stream == null ? null : await(stream, read);
    if (result == null) {
      return null;
    } else if (!result.hasResponse()) {
      NotelithException error = Errors.remote(result.getStatus().toByteArray(), route.address());
      if (error.code() == Status.Code.UNAVAILABLE) {
        connection.leave(route);
      }
      throw error;
    }
    R reply = method.parseResponse(result.getResponse().newInput());
    connection.observe(Fields.revision(reply));
    return reply;
  }

  private ReadResult await(ReadStream stream, ReadStream.Pending read) {
    Context.CancellationListener stop = cancelled -> read.result.complete(null);
    context.addListener(stop, Runnable::run);
    try {
      try {
        return read.result.get(ReadStream.LONGEST_HOLD, NANOSECONDS);
      } catch (TimeoutException held) {
        stream.hurry(read);
        return read.result.get(deadline.timeRemaining(NANOSECONDS), NANOSECONDS);
      }
    } catch (TimeoutException late) {
      throw Errors.local(Status.Code.DEADLINE_EXCEEDED, "the deadline passed before a reply came");
    } catch (ExecutionException failed) {
      throwIfEnded();
      throw (NotelithException) failed.getCause();
    } catch (InterruptedException interrupt) {
      interrupted();
      // The plain call that follows finds the scope ended.
      return null;
    } finally {
      context.removeListener(stop);
      stream.withdraw(read);
    }
  }

  /** Pauses before another attempt, or throws the error if there should be none. */
  void retryOrThrow(NotelithException error) {
    long pause = pauseAfter(error);
    // An attempt with no time left would hide the cause behind DEADLINE_EXCEEDED.
    boolean late = deadline != null && deadline.timeRemaining(NANOSECONDS) < pause + FIRST_PAUSE;
    if (late || System.nanoTime() + pause - failingSince > PATIENCE) {
      throw error;
    }
    sleep(pause);
  }

  /** The nanoseconds to wait after an error, which is thrown if waiting cannot mend it. */
  long pauseAfter(NotelithException error) {
    if (error.code() != Status.Code.UNAVAILABLE && !error.reason().equals("OVERLOADED")) {
      throw error;
    }
    if (failures == 0) {
      failingSince = System.nanoTime();
    }
    long ceiling = Math.min(LONGEST_PAUSE, FIRST_PAUSE << Math.min(failures++, 16));
    return ThreadLocalRandom.current().nextLong(ceiling / 2, ceiling);
  }

  void succeeded() {
    failures = 0;
  }

  void sleep(long nanos) {
    try {
      ended.await(nanos, NANOSECONDS);
    } catch (InterruptedException interrupt) {
      interrupted();
    }
    throwIfEnded();
  }

  void interrupted() {
    Thread.currentThread().interrupt();
    cancel("the thread was interrupted");
  }

  void throwIfEnded() {
    if (context.isCancelled()) {
      Status status = Contexts.statusFromCancelled(context);
      throw Errors.local(status.getCode(), status.getDescription());
    }
  }

  void cancel(String why) {
    context.cancel(Status.CANCELLED.withDescription(why).asRuntimeException());
  }

  @Override
  public void close() {
    context.cancel(null);
  }
}
