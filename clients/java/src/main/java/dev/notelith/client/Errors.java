package dev.notelith.client;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.rpc.ErrorInfo;
import dev.notelith.client.NotelithException.Facts;
import dev.notelith.v1.Finding;
import io.grpc.Metadata;
import io.grpc.Status;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Makes exceptions, alike for what the server refuses and what the client does. */
final class Errors {
  private static final Metadata.Key<byte[]> DETAILS =
      Metadata.Key.of("grpc-status-details-bin", Metadata.BINARY_BYTE_MARSHALLER);

  private Errors() {}

  static NotelithException remote(Status status, Metadata trailers, Address address) {
    ErrorInfo info = ErrorInfo.getDefaultInstance();
    var findings = new ArrayList<Finding>();
    byte[] details = Objects.requireNonNullElse(trailers.get(DETAILS), new byte[0]);
    Throwable cause = status.getCause();
    try {
      for (Any detail : com.google.rpc.Status.parseFrom(details).getDetailsList()) {
        if (detail.is(Finding.class)) {
          findings.add(detail.unpack(Finding.class));
        } else if (detail.is(ErrorInfo.class)
            && detail.unpack(ErrorInfo.class).getDomain().equals("notelith.dev")) {
          info = detail.unpack(ErrorInfo.class);
        }
      }
    } catch (InvalidProtocolBufferException damaged) {
      cause = damaged;
    }
    String message = Objects.requireNonNullElse(status.getDescription(), status.getCode().name());
    if (info.getReason().isEmpty()) {
      // gRPC's own words, such as "io exception", name neither the server nor the cause.
      message = address + ": " + message + (cause == null ? "" : ": " + describe(cause));
    }
    var metadata = Map.copyOf(info.getMetadataMap());
    NotelithException error =
        typed(
            new Facts(
                status.getCode(), message, info.getReason(), metadata, List.copyOf(findings)));
    error.initCause(cause);
    return error;
  }

  /** The failure of a read in a batch, from its serialised status. */
  static NotelithException remote(byte[] details, Address address) {
    var trailers = new Metadata();
    trailers.put(DETAILS, details);
    try {
      var status = com.google.rpc.Status.parseFrom(details);
      Status code = Status.fromCodeValue(status.getCode());
      return remote(code.withDescription(status.getMessage()), trailers, address);
    } catch (InvalidProtocolBufferException damaged) {
      return remote(Status.INTERNAL, trailers, address);
    }
  }

  static NotelithException local(Status.Code code, String message) {
    return typed(new Facts(code, message, "", Map.of(), List.of()));
  }

  static NotelithException invalid(String option, String message) {
    var metadata = Map.of("field", option);
    return typed(
        new Facts(Status.Code.INVALID_ARGUMENT, message, "INVALID_ARGUMENT", metadata, List.of()));
  }

  static NotelithException deletedWhileRead(String ref) {
    String message = "the note '" + ref + "' was deleted while it was read";
    var metadata = Map.of("ref", ref);
    return typed(new Facts(Status.Code.NOT_FOUND, message, "NOTE_NOT_FOUND", metadata, List.of()));
  }

  static NotelithException folderRefused(Path folder, Exception cause) {
    String message = "cannot read " + folder + ": " + describe(cause);
    var metadata = Map.of("path", folder.toString());
    return typed(
        new Facts(Status.Code.FAILED_PRECONDITION, message, "FOLDER_REFUSED", metadata, List.of()));
  }

  /** The first cause in words, without the path that a file system's message starts with. */
  static String describe(Throwable error) {
    if (error.getCause() != null) {
      return describe(error.getCause());
    } else if (error instanceof NoSuchFileException) {
      return "No such file or directory";
    } else if (error instanceof AccessDeniedException) {
      return "Permission denied";
    }
    String words = error instanceof FileSystemException e ? e.getReason() : error.getMessage();
    return words == null ? error.getClass().getSimpleName() : words;
  }

  private static NotelithException typed(Facts facts) {
    return switch (facts.reason()) {
      case "NOTE_NOT_FOUND" -> new NotelithException.NoteNotFound(facts);
      case "SOURCE_NOT_FOUND" -> new NotelithException.SourceNotFound(facts);
      case "STALE_ETAG" -> new NotelithException.StaleEtag(facts);
      case "AMBIGUOUS_REF" -> new NotelithException.AmbiguousRef(facts);
      case "SCHEMA_VIOLATION" -> new NotelithException.SchemaViolation(facts);
      default -> typedByCode(facts);
    };
  }

  private static NotelithException typedByCode(Facts facts) {
    return switch (facts.code()) {
      case INVALID_ARGUMENT -> new NotelithException.InvalidArgument(facts);
      case NOT_FOUND -> new NotelithException.NotFound(facts);
      case ALREADY_EXISTS -> new NotelithException.AlreadyExists(facts);
      case ABORTED -> new NotelithException.Aborted(facts);
      case FAILED_PRECONDITION -> new NotelithException.FailedPrecondition(facts);
      case OUT_OF_RANGE -> new NotelithException.OutOfRange(facts);
      case UNAUTHENTICATED -> new NotelithException.Unauthenticated(facts);
      case PERMISSION_DENIED -> new NotelithException.PermissionDenied(facts);
      case RESOURCE_EXHAUSTED -> new NotelithException.ResourceExhausted(facts);
      case DEADLINE_EXCEEDED -> new NotelithException.DeadlineExceeded(facts);
      case UNAVAILABLE -> new NotelithException.Unavailable(facts);
      default -> new NotelithException(facts);
    };
  }
}
