package dev.notelith.client;

import com.google.protobuf.Timestamp;
import dev.notelith.v1.AsOf;
import dev.notelith.v1.RunQueryRequest;
import dev.notelith.v1.TypeMatch;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** What a statement reads, and its limits. Each method returns a changed copy. */
public final class QueryOptions {
  private final RunQueryRequest request;

  private QueryOptions(RunQueryRequest.Builder request) {
    this.request = request.build();
  }

  /** The client's source as it is now, under the server's default limits. */
  public static QueryOptions defaults() {
    return new QueryOptions(RunQueryRequest.newBuilder());
  }

  /** Whose notes are the nodes. None is the client's source. */
  public QueryOptions sources(String... names) {
    return new QueryOptions(copy().clearAllSources().clearSources().addAllSources(List.of(names)));
  }

  /** Every source that the caller may read. */
  public QueryOptions allSources() {
    return new QueryOptions(copy().clearSources().setAllSources(true));
  }

  /** How labels are widened by the aliases of each source's pack. */
  public QueryOptions typeMatch(TypeMatch match) {
    return new QueryOptions(copy().setTypeMatch(match));
  }

  /** The notes as they were at a revision. */
  public QueryOptions asOf(long revision) {
    return new QueryOptions(
        copy().setAsOf(AsOf.newBuilder().setRevision(checked("asOf", revision))));
  }

  /** The notes as they were at a time. */
  public QueryOptions asOf(Instant time) {
    return new QueryOptions(copy().setAsOf(AsOf.newBuilder().setTime(timestamp(time))));
  }

  /** Under a memory pack, when facts must hold. */
  public QueryOptions validAt(Instant time) {
    return new QueryOptions(copy().setValidAt(timestamp(time)));
  }

  /** Further rows are left out, and the result is then truncated. Zero is the default. */
  public QueryOptions maxRows(int rows) {
    return new QueryOptions(copy().setMaxRows((int) checked("maxRows", rows)));
  }

  /** For all that the statement holds on the server. Zero is the default. */
  public QueryOptions maxMemoryBytes(long bytes) {
    return new QueryOptions(copy().setMaxMemoryBytes(checked("maxMemoryBytes", bytes)));
  }

  /** For planning and running. Zero is the default. */
  public QueryOptions maxTime(Duration time) {
    return new QueryOptions(copy().setMaxSeconds(time.getSeconds() + time.getNano() / 1e9));
  }

  /** All but the statement and its parameters. The source is the client's own. */
  RunQueryRequest.Builder request(String source) {
    boolean chosen = request.getAllSources() || request.getSourcesCount() > 0;
    return chosen || source.isEmpty() ? copy() : copy().addSources(source);
  }

  private RunQueryRequest.Builder copy() {
    return request.toBuilder();
  }

  /** The server would read a negative number as a huge one. */
  static long checked(String option, long count) {
    if (count < 0) {
      throw Errors.invalid(option, option + " cannot be negative: " + count);
    }
    return count;
  }

  static Timestamp timestamp(Instant time) {
    return Timestamp.newBuilder()
        .setSeconds(time.getEpochSecond())
        .setNanos(time.getNano())
        .build();
  }
}
