package dev.notelith.client;

import static dev.notelith.client.Parameters.each;
import static dev.notelith.client.Parameters.given;
import static dev.notelith.client.Parameters.text;
import static dev.notelith.client.Parameters.with;

import dev.notelith.v1.BatchWriteRequest;
import dev.notelith.v1.BatchWriteResponse;
import dev.notelith.v1.BuildContextRequest;
import dev.notelith.v1.BuildContextResponse;
import dev.notelith.v1.Edit;
import dev.notelith.v1.EditNoteRequest;
import dev.notelith.v1.EditNoteResponse;
import dev.notelith.v1.Event;
import dev.notelith.v1.File;
import dev.notelith.v1.IngestRequest;
import dev.notelith.v1.IngestResponse;
import dev.notelith.v1.ListFactsRequest;
import dev.notelith.v1.ListFactsResponse;
import dev.notelith.v1.MemoryNote;
import dev.notelith.v1.ObserveRequest;
import dev.notelith.v1.ObserveResponse;
import dev.notelith.v1.Operation;
import dev.notelith.v1.RecallRequest;
import dev.notelith.v1.RecallResponse;
import dev.notelith.v1.RememberRequest;
import dev.notelith.v1.RememberResponse;
import dev.notelith.v1.WatchRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * A client of a Notelith server, with a blocking method for every RPC. Threads may share it.
 *
 * <p>Helpers such as {@link #edit} and {@link #recall(String)} take plain values. A last argument
 * such as {@code it -> it.setEtag(etag)} sets the request's other fields.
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

  /** Applies {@link Operations} in order as one revision, all or none. */
  public BatchWriteResponse batch(Operation... operations) {
    return batch(Arrays.asList(operations), it -> {});
  }

  /** Applies a batch, with options. */
  public BatchWriteResponse batch(
      List<Operation> operations, Consumer<BatchWriteRequest.Builder> options) {
    var request = BatchWriteRequest.newBuilder().addAllOperations(each(operations, "operations"));
    return batchWrite(with(request, options).build());
  }

  /** Applies {@link Edits} to a note in order, all or none. */
  public EditNoteResponse edit(String ref, Edit... edits) {
    return edit(ref, Arrays.asList(edits), it -> {});
  }

  /** Edits a note, with options. */
  public EditNoteResponse edit(
      String ref, List<Edit> edits, Consumer<EditNoteRequest.Builder> options) {
    return editNote(Operations.edit(ref, edits, options).getEdit());
  }

  /**
   * A note's frontmatter, with keys as written and values as {@link QueryValues#toNative} gives.
   */
  public Map<String, Object> frontmatter(String ref) {
    return FieldValues.frontmatter(this, ref);
  }

  /** A note's fields, from frontmatter, observations and inline fields, by names in snake form. */
  public Map<String, Object> fields(String ref) {
    return FieldValues.fields(this, ref);
  }

  /** Fits the notes around a ref or a question into a token budget. */
  public BuildContextResponse context(String query) {
    return context(query, it -> {});
  }

  /** Builds a context, with options. */
  public BuildContextResponse context(String query, Consumer<BuildContextRequest.Builder> options) {
    var request = BuildContextRequest.newBuilder().setQuery(text(query, "query"));
    return buildContext(with(request, options).build());
  }

  /** Stores what was said as an event, and remembers what is meant to last. */
  public ObserveResponse observe(String text) {
    return observe(Events.text(text));
  }

  /** Observes one of the {@link Events}, which may have a speaker and a time. */
  public ObserveResponse observe(Event event) {
    return observe(ObserveRequest.newBuilder().setEvent(given(event, "event")).build());
  }

  /** The facts, memory notes and passages that bear on a question. */
  public RecallResponse recall(String query) {
    return recall(query, it -> {});
  }

  /** Recalls, with options. */
  public RecallResponse recall(String query, Consumer<RecallRequest.Builder> options) {
    var request = RecallRequest.newBuilder().setQuery(text(query, "query"));
    return recall(with(request, options).build());
  }

  /** Stores one claim as a memory note. */
  public RememberResponse remember(String content) {
    return remember(content, it -> {});
  }

  /** Remembers a claim, with the note's other fields. */
  public RememberResponse remember(String content, Consumer<MemoryNote.Builder> options) {
    var note = MemoryNote.newBuilder().setContent(text(content, "content"));
    return remember(RememberRequest.newBuilder().setNote(with(note, options)).build());
  }

  /** A subject's facts and relations that hold now, with every page in one reply. */
  public ListFactsResponse facts(String subject) {
    return facts(subject, it -> {});
  }

  /** A subject's facts and relations that hold at a time. */
  public ListFactsResponse facts(String subject, Instant validAt) {
    return facts(subject, it -> it.setValidAt(QueryOptions.timestamp(given(validAt, "validAt"))));
  }

  /** A subject's facts and relations, with options. */
  public ListFactsResponse facts(String subject, Consumer<ListFactsRequest.Builder> options) {
    var request = ListFactsRequest.newBuilder().setSubject(text(subject, "subject"));
    var whole = ListFactsResponse.newBuilder();
    listFactsPages(with(request, options).build()).forEach(whole::mergeFrom);
    return whole.clearNextPageToken().build();
  }

  /** Stores {@link Events} in one revision. One that cannot be stored is listed as failed. */
  public IngestResponse ingest(List<Event> events) {
    return ingest(IngestRequest.newBuilder().addAllEvents(each(events, "events")).build());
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
