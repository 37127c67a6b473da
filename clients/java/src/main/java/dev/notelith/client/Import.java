package dev.notelith.client;

import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import dev.notelith.v1.Dialect;
import dev.notelith.v1.FailedFile;
import dev.notelith.v1.Finding;
import dev.notelith.v1.ImportNotesRequest;
import dev.notelith.v1.ImportNotesResponse;
import dev.notelith.v1.NoteServiceGrpc;
import dev.notelith.v1.Warning;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** One import. Its thread fills the next batch while the transport and the server do the rest. */
final class Import {
  private static final int BATCH_BYTES = 16 << 20;
  private static final int MOST_UNANSWERED = 4;

  private record Batch(ImportNotesRequest request, List<FailedFile> unsent) {}

  private final String source;
  private final String folder;
  private final FolderSettings settings;
  private final PeekingIterator<Candidate> candidates;
  private final ImportOptions options;
  private final Scope scope;
  private final Queue<Batch> unanswered = new ArrayDeque<>();
  private Attempt<ImportNotesRequest, ImportNotesResponse> attempt;

  private final List<FailedFile> failed = new ArrayList<>();
  private final List<Finding> findings = new ArrayList<>();
  private final List<Warning> warnings = new ArrayList<>();
  private final Map<String, Long> unknownTypes = new HashMap<>();
  private long revision;
  private long created;
  private long updated;
  private long unchanged;
  private String sourceFolder = "";
  private Dialect newDialect = Dialect.DIALECT_UNSPECIFIED;
  private Dialect suggestedDialect = Dialect.DIALECT_UNSPECIFIED;

  /** The folder is where the files are read from, and is empty for loose files. */
  Import(
      Caller caller,
      String folder,
      FolderSettings settings,
      Iterator<Candidate> candidates,
      ImportOptions options) {
    this.source = caller.source();
    this.folder = folder;
    this.settings = settings;
    warnings.addAll(settings.reply().getWarningsList());
    this.candidates = Iterators.peekingIterator(candidates);
    this.options = options;
    this.scope = caller.scopeWithoutDeadline();
  }

  ImportResult run() {
    try (scope) {
      open();
      // An empty import still sends a batch, to learn the revision and whether it is allowed.
      do {
        send(nextBatch());
      } while (candidates.hasNext());
      while (!unanswered.isEmpty()) {
        settleOldest();
      }
      // The server should see a stream that ended, not one that was cancelled.
      attempt.finishSending();
      attempt.awaitNews(Attempt.FOR_EVER);
    }
    failed.sort(Comparator.comparing(FailedFile::getPath));
    return new ImportResult(
        revision,
        created,
        updated,
        unchanged,
        List.copyOf(failed),
        List.copyOf(findings),
        List.copyOf(warnings),
        Map.copyOf(unknownTypes),
        sourceFolder,
        newDialect,
        suggestedDialect);
  }

  private void open() {
    attempt = scope.attempt(NoteServiceGrpc.getImportNotesMethod());
    for (Batch batch : unanswered) {
      attempt.send(batch.request());
    }
  }

  private Batch nextBatch() {
    var request = ImportNotesRequest.newBuilder().setSource(source).setStrict(options.strict);
    request.setFolder(folder);
    if (settings.reply().hasMarks()) {
      request.setMarks(settings.reply().getMarks());
    }
    var unsent = new ArrayList<FailedFile>();
    long bytes = 0;
    while (request.getFilesCount() < options.batchFiles && candidates.hasNext()) {
      Candidate candidate = candidates.peek();
      if (candidate.file() == null) {
        unsent.add(candidate.failure());
      } else {
        bytes += candidate.file().getSerializedSize();
        if (bytes > BATCH_BYTES && request.getFilesCount() > 0) {
          break;
        }
        request.addFiles(candidate.file());
      }
      candidates.next();
    }
    return new Batch(request.build(), unsent);
  }

  private void send(Batch batch) {
    while (unanswered.size() >= MOST_UNANSWERED) {
      settleOldest();
    }
    unanswered.add(batch);
    attempt.send(batch.request());
    while (!unanswered.isEmpty() && attempt.awaitNews(0)) {
      settleOldest();
    }
  }

  private void settleOldest() {
    ImportNotesResponse reply = nextReply();
    revision = reply.getRevision();
    created += reply.getCreated();
    updated += reply.getUpdated();
    unchanged += reply.getUnchanged();
    if (!reply.getSourceFolder().isEmpty()) {
      sourceFolder = reply.getSourceFolder();
    }
    if (reply.getNewDialect() != Dialect.DIALECT_UNSPECIFIED) {
      newDialect = reply.getNewDialect();
    }
    if (reply.getSuggestedDialect() != Dialect.DIALECT_UNSPECIFIED) {
      suggestedDialect = reply.getSuggestedDialect();
    }
    failed.addAll(unanswered.remove().unsent());
    failed.addAll(reply.getFailedList());
    findings.addAll(reply.getFindingsList());
    warnings.addAll(reply.getWarningsList());
    reply.getUnknownTypesMap().forEach((type, n) -> unknownTypes.merge(type, (long) n, Long::sum));
    long files = created + updated + unchanged + failed.size();
    options.progress.accept(new ImportProgress(files, revision));
  }

  /** The only place that retries, so that an error from the caller's own code is never hidden. */
  private ImportNotesResponse nextReply() {
    while (true) {
      try {
        ImportNotesResponse reply = attempt.next();
        if (reply == null) {
          throw Errors.local(Status.Code.UNAVAILABLE, "the server left a batch unanswered");
        }
        scope.succeeded();
        return reply;
      } catch (NotelithException error) {
        scope.retryOrThrow(error);
        open();
      }
    }
  }
}
