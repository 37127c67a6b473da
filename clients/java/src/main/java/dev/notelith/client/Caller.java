package dev.notelith.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.protobuf.Message;
import io.grpc.Deadline;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Supplier;

/** Makes calls of each shape, with a client's defaults. {@link Rpcs} picks the shape for an RPC. */
record Caller(Connection connection, String source, Duration timeout) {
  Caller {
    checked(timeout);
  }

  static Duration checked(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw Errors.invalid("timeout", "the timeout must be positive, not " + timeout);
    }
    return timeout;
  }

  Scope scopeWithoutDeadline() {
    return new Scope(connection, null);
  }

  <Q extends Message, R extends Message> R call(MethodDescriptor<Q, R> method, Q request) {
    Q filled = filled(request);
    var deadline = Deadline.after(NANOSECONDS.convert(timeout), NANOSECONDS);
    try (var scope = new Scope(connection, deadline)) {
      while (true) {
        try {
          R gathered = Gatherer.isSmall(method, filled) ? scope.gather(method, filled) : null;
          return gathered != null
              ? gathered
              : onlyReply(scope.attempt(method).sendOnly(filled)::next);
        } catch (NotelithException error) {
          if (!Fields.mayRetry(method)) {
            throw error;
          }
          scope.retryOrThrow(error);
        }
      }
    }
  }

  <Q extends Message, R extends Message> Iterable<R> pages(MethodDescriptor<Q, R> method, Q first) {
    return () ->
        new Iterator<>() {
          private Q request = first;

          @Override
          public boolean hasNext() {
            return request != null;
          }

          @Override
          public R next() {
            if (request == null) {
              throw new NoSuchElementException();
            }
            R page = call(method, request);
            String token = Fields.text(page, "next_page_token");
            // The caller's request id names the first page's request, and no other.
            Q following = Fields.withText(request, "request_id", "");
            request = token.isEmpty() ? null : Fields.withText(following, "page_token", token);
            return page;
          }
        };
  }

  /** Tries again only before the first reply, after which the caller would see repeats. */
  <Q extends Message, R extends Message> Replies<R> stream(
      MethodDescriptor<Q, R> method, Q request) {
    Q filled = filled(request);
    Scope scope = scopeWithoutDeadline();
    return new Replies<>(
        scope,
        new Supplier<>() {
          private Attempt<Q, R> attempt = scope.attempt(method).sendOnly(filled);
          private boolean mayRetry = Fields.mayRetry(method);

          @Override
          public R get() {
            while (true) {
              try {
                R reply = attempt.next();
                mayRetry = false;
                return reply;
              } catch (NotelithException error) {
                if (!mayRetry) {
                  throw error;
                }
                scope.retryOrThrow(error);
                attempt = scope.attempt(method).sendOnly(filled);
              }
            }
          }
        });
  }

  /** Sends requests on the thread that reads the replies, whenever no reply is waiting. */
  <Q extends Message, R extends Message> Replies<R> exchange(
      MethodDescriptor<Q, R> method, Iterable<Q> requests) {
    Iterator<Q> unsent = requests.iterator();
    Scope scope = scopeWithoutDeadline();
    Attempt<Q, R> attempt = scope.attempt(method);
    return new Replies<>(
        scope,
        new Supplier<>() {
          private boolean sending = true;

          @Override
          public R get() {
            while (sending && attempt.awaitRoom()) {
              sending = unsent.hasNext();
              if (sending) {
                attempt.send(filled(unsent.next()));
              } else {
                attempt.finishSending();
              }
            }
            return attempt.next();
          }
        });
  }

  <Q extends Message, R extends Message> R upload(
      MethodDescriptor<Q, R> method, Iterable<Q> requests) {
    try (Replies<R> replies = exchange(method, requests)) {
      Iterator<R> each = replies.iterator();
      return onlyReply(() -> each.hasNext() ? each.next() : null);
    }
  }

  private <Q extends Message> Q filled(Q request) {
    return Fields.withRequestId(Fields.withSource(request, source));
  }

  private static <R> R onlyReply(Supplier<R> replies) {
    R reply = replies.get();
    if (reply == null || replies.get() != null) {
      throw Errors.local(Status.Code.INTERNAL, "the server did not send exactly one reply");
    }
    return reply;
  }
}
