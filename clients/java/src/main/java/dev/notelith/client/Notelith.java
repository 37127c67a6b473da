package dev.notelith.client;

import dev.notelith.v1.File;
import dev.notelith.v1.WatchRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;

/**
 * A client of a Notelith server, with a blocking method for every RPC. Threads may share it.
 *
 * <p>A call that fails throws a {@link NotelithException}. Interrupting its thread cancels it, and
 * it also obeys the deadline and cancellation of the current {@link io.grpc.Context}.
 */
public final class Notelith extends Rpcs implements AutoCloseable {
  Notelith(Caller caller) {
    super(caller);
  }

  /** Connects as {@code NOTELITH_SERVER} and {@code NOTELITH_TOKEN} say. */
  public static Notelith connect() {
    return builder().connect();
  }

  /** Connects to {@code HOST:PORT}, or to several with commas between. */
  public static Notelith connect(String address) {
    return builder().address(address).connect();
  }

  /** Starts a client with options. */
  public static NotelithBuilder builder() {
    return new NotelithBuilder(System.getenv());
  }

  /** The same connection, with another default source. An empty one fills nothing in. */
  public Notelith withSource(String source) {
    return new Notelith(
        new Caller(caller.connection(), Objects.requireNonNull(source), caller.timeout()));
  }

  /** The same connection, with another time limit for each call that is not a stream. */
  public Notelith withTimeout(Duration timeout) {
    return new Notelith(new Caller(caller.connection(), caller.source(), timeout));
  }

  /** The highest revision that this client has seen, or zero. */
  public long revision() {
    return caller.connection().revision();
  }

  /** Makes later calls see at least this revision, such as another client's. */
  public void observeRevision(long revision) {
    if (revision < 0) {
      throw Errors.invalid("revision", "a revision cannot be negative: " + revision);
    }
    caller.connection().observe(revision);
  }

  /** Runs a statement, such as {@code MATCH (b:book) RETURN b.title}. */
  public QueryResult execute(String statement) {
    return execute(statement, Map.of());
  }

  /** Runs a statement with a value for each {@code $name}, and the default options. */
  public QueryResult execute(String statement, Map<String, ?> parameters) {
    return execute(statement, parameters, QueryOptions.defaults());
  }

  /**
   * Runs a statement, and gives its whole result.
   *
   * <p>A parameter may be what {@link QueryValues#toNative} gives, apart from the parts of the
   * graph; any other integer or float; an Instant, OffsetDateTime, Duration or Period; or a
   * collection or an array of these.
   */
  public QueryResult execute(String statement, Map<String, ?> parameters, QueryOptions options) {
    var request = options.request(caller.source()).setStatement(statement);
    try (var replies = runQuery(request.putAllParameters(Parameters.of(parameters)).build())) {
      return QueryResult.of(replies);
    }
  }

  /** Imports a folder's notes with the default options. */
  public ImportResult importFolder(Path folder) {
    return importFolder(folder, ImportOptions.defaults());
  }

  /**
   * Imports the notes that {@code notelith import} would find in a folder. Unchanged files are
   * skipped, so an import that was stopped can be run again.
   */
  public ImportResult importFolder(Path folder, ImportOptions options) {
    var walk = new FolderWalk(folder);
    var settings =
        Files.isDirectory(folder) ? FolderSettings.inspect(this, folder) : FolderSettings.NONE;
    walk.apply(settings);
    return new Import(caller, walk.folder(), settings, walk, options).run();
  }

  /** Imports files with the default options. */
  public ImportResult importFiles(Iterable<File> files) {
    return importFiles(files, ImportOptions.defaults());
  }

  /**
   * Imports files, taking them on this thread and only a few batches ahead of the server. If the
   * iterator throws, so does this, and the batches that were reported as progress stay stored.
   */
  public ImportResult importFiles(Iterable<File> files, ImportOptions options) {
    return new Import(caller, "", FolderSettings.NONE, Candidate.of(files.iterator()), options)
        .run();
  }

  /** Opens a watch. Every change committed after this returns will be in it. */
  public Watch watch(WatchRequest request) {
    return new Watch(caller, request);
  }

  /** Cancels the open calls and closes the connection, which the {@code with} methods share. */
  @Override
  public void close() {
    caller.connection().close();
  }
}
