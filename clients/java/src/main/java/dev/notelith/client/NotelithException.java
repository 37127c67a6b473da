package dev.notelith.client;

import dev.notelith.v1.Finding;
import io.grpc.Status;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/** A call that failed. Its class comes from its reason, else from its code. */
@SuppressWarnings("serial") // All the state is in one record, which needs no version number.
public sealed class NotelithException extends RuntimeException {
  record Facts(
      Status.Code code,
      String message,
      String reason,
      Map<String, String> metadata,
      List<Finding> findings)
      implements Serializable {}

  private final Facts facts;

  NotelithException(Facts facts) {
    super(facts.message());
    this.facts = facts;
  }

  /** The gRPC status code. */
  public Status.Code code() {
    return facts.code();
  }

  /** A name from {@code error_reason.proto} such as {@code STALE_ETAG}, or empty if none came. */
  public String reason() {
    return facts.reason();
  }

  /** The values that go with the reason. */
  public Map<String, String> metadata() {
    return facts.metadata();
  }

  /** What a schema found wrong, if that is the cause. */
  public List<Finding> findings() {
    return facts.findings();
  }

  /** A request or an option is malformed, or over a limit. */
  public static final class InvalidArgument extends NotelithException {
    InvalidArgument(Facts facts) {
      super(facts);
    }
  }

  /** Something that the request names does not exist. */
  public static sealed class NotFound extends NotelithException {
    NotFound(Facts facts) {
      super(facts);
    }
  }

  /** The path or name is taken. */
  public static final class AlreadyExists extends NotelithException {
    AlreadyExists(Facts facts) {
      super(facts);
    }
  }

  /** Another write came first. */
  public static sealed class Aborted extends NotelithException {
    Aborted(Facts facts) {
      super(facts);
    }
  }

  /** The store or the folder is not in a state that allows this. */
  public static sealed class FailedPrecondition extends NotelithException {
    FailedPrecondition(Facts facts) {
      super(facts);
    }
  }

  /** The revision is in the future, or its history is gone. */
  public static final class OutOfRange extends NotelithException {
    OutOfRange(Facts facts) {
      super(facts);
    }
  }

  /** The token is missing or not valid. */
  public static final class Unauthenticated extends NotelithException {
    Unauthenticated(Facts facts) {
      super(facts);
    }
  }

  /** The token does not allow this. */
  public static final class PermissionDenied extends NotelithException {
    PermissionDenied(Facts facts) {
      super(facts);
    }
  }

  /** A message is too large, the disk is full, or the server stayed overloaded. */
  public static final class ResourceExhausted extends NotelithException {
    ResourceExhausted(Facts facts) {
      super(facts);
    }
  }

  /** The time ran out. A write may still have committed. */
  public static final class DeadlineExceeded extends NotelithException {
    DeadlineExceeded(Facts facts) {
      super(facts);
    }
  }

  /** No server could be reached. A write may still have committed. */
  public static final class Unavailable extends NotelithException {
    Unavailable(Facts facts) {
      super(facts);
    }
  }

  /** No note fits the ref. Metadata: {@code ref}. */
  public static final class NoteNotFound extends NotFound {
    NoteNotFound(Facts facts) {
      super(facts);
    }
  }

  /** There is no such source. Metadata: {@code source}. */
  public static final class SourceNotFound extends NotFound {
    SourceNotFound(Facts facts) {
      super(facts);
    }
  }

  /** The note has changed. Metadata: {@code path}, and its current {@code etag}. */
  public static final class StaleEtag extends Aborted {
    StaleEtag(Facts facts) {
      super(facts);
    }
  }

  /** Several notes fit. Metadata: {@code ref}, and {@code candidates}, one path a line. */
  public static final class AmbiguousRef extends FailedPrecondition {
    AmbiguousRef(Facts facts) {
      super(facts);
    }
  }

  /** A strict schema refuses the note, for the {@link #findings}. */
  public static final class SchemaViolation extends FailedPrecondition {
    SchemaViolation(Facts facts) {
      super(facts);
    }
  }
}
