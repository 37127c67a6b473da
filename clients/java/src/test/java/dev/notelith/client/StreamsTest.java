package dev.notelith.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.notelith.v1.Change;
import dev.notelith.v1.ExportNotesRequest;
import dev.notelith.v1.ExportNotesResponse;
import dev.notelith.v1.File;
import dev.notelith.v1.GetNoteRequest;
import dev.notelith.v1.GetNoteResponse;
import dev.notelith.v1.HistoryServiceGrpc.HistoryServiceImplBase;
import dev.notelith.v1.ImportNotesRequest;
import dev.notelith.v1.ImportNotesResponse;
import dev.notelith.v1.NoteServiceGrpc.NoteServiceImplBase;
import dev.notelith.v1.WatchRequest;
import dev.notelith.v1.WatchResponse;
import io.grpc.Context;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** How calls end early. The time limit only turns a hang into a failure. */
@Timeout(120)
final class StreamsTest {
  private static final GetNoteRequest GET = GetNoteRequest.getDefaultInstance();

  /** Never answers GetNote, breaks each export, and answers each batch of an import. */
  private static final class Notes extends NoteServiceImplBase {
    final CountDownLatch asked = new CountDownLatch(1);
    final CountDownLatch cancelled = new CountDownLatch(1);
    final AtomicInteger exports = new AtomicInteger();

    @Override
    public void getNote(GetNoteRequest request, StreamObserver<GetNoteResponse> replies) {
      asked.countDown();
    }

    @Override
    public void exportNotes(
        ExportNotesRequest request, StreamObserver<ExportNotesResponse> replies) {
      if (exports.incrementAndGet() > 1) {
        replies.onNext(ExportNotesResponse.newBuilder().setRevision(7).build());
      }
      replies.onError(Status.UNAVAILABLE.asException());
    }

    @Override
    public StreamObserver<ImportNotesRequest> importNotes(
        StreamObserver<ImportNotesResponse> replies) {
      return new StreamObserver<>() {
        @Override
        public void onNext(ImportNotesRequest batch) {
          replies.onNext(
              ImportNotesResponse.newBuilder().setCreated(batch.getFilesCount()).build());
        }

        @Override
        public void onError(Throwable error) {
          cancelled.countDown();
        }

        @Override
        public void onCompleted() {
          replies.onCompleted();
        }
      };
    }
  }

  /** Sends each watch its checkpoint, and hands the stream to the test. */
  private static final class History extends HistoryServiceImplBase {
    final BlockingQueue<StreamObserver<WatchResponse>> streams = new LinkedBlockingQueue<>();
    final BlockingQueue<Long> starts = new LinkedBlockingQueue<>();

    @Override
    public void watch(WatchRequest request, StreamObserver<WatchResponse> replies) {
      replies.onNext(WatchResponse.newBuilder().setRevision(request.getAfterRevision()).build());
      starts.add(request.getAfterRevision());
      streams.add(replies);
    }
  }

  @Test
  void closingTheClientCancelsCallsWithoutRetries() throws Exception {
    var notes = new Notes();
    try (var stage = new Stage(notes)) {
      var failure =
          CompletableFuture.supplyAsync(
              () -> assertThrows(NotelithException.class, () -> stage.client.getNote(GET)));
      notes.asked.await();
      stage.client.withSource("other").close();
      assertEquals(Status.Code.CANCELLED, failure.get().code());
      var later = assertThrows(NotelithException.class, () -> stage.client.getNote(GET));
      assertEquals("the client is closed", later.getMessage());
    }
  }

  @Test
  void anInterruptOrTheContextCancelsACall() throws IOException {
    try (var stage = new Stage(new Notes())) {
      Thread.currentThread().interrupt();
      var error = assertThrows(NotelithException.class, () -> stage.client.getNote(GET));
      assertTrue(Thread.interrupted());
      assertEquals(Status.Code.CANCELLED, error.code());

      var context = Context.current().withCancellation();
      context.close();
      error =
          assertThrows(NotelithException.class, () -> context.run(() -> stage.client.getNote(GET)));
      assertEquals(Status.Code.CANCELLED, error.code());
    }
  }

  @Test
  void aStreamIsRetriedOnlyBeforeItsFirstReply() throws IOException {
    var notes = new Notes();
    try (var stage = new Stage(notes)) {
      var replies = stage.client.exportNotes(ExportNotesRequest.getDefaultInstance()).iterator();
      assertEquals(7, replies.next().getRevision());
      assertThrows(NotelithException.Unavailable.class, replies::hasNext);
      assertThrows(NotelithException.Unavailable.class, replies::hasNext);
      assertEquals(2, notes.exports.get());
      assertEquals(7, stage.client.revision());
    }
  }

  @Test
  void anIteratorsErrorEndsAnImportEvenIfItLooksTransient() throws Exception {
    var notes = new Notes();
    var thrown = Errors.local(Status.Code.UNAVAILABLE, "from another server");
    var answered = new AtomicInteger();
    Iterator<File> files =
        Stream.generate(
                () -> {
                  if (answered.get() > 0) {
                    throw thrown;
                  }
                  return File.getDefaultInstance();
                })
            .iterator();
    var options = ImportOptions.defaults().batchFiles(1).onProgress(p -> answered.set(1));
    try (var stage = new Stage(notes)) {
      assertSame(
          thrown,
          assertThrows(Exception.class, () -> stage.client.importFiles(() -> files, options)));
      notes.cancelled.await();
    }
  }

  @Test
  void anEndlessStreamOfRequestsIsAnsweredUntilClosed() throws Exception {
    var notes = new Notes();
    var batch = ImportNotesRequest.newBuilder().addFiles(File.getDefaultInstance()).build();
    try (var stage = new Stage(notes)) {
      var replies = stage.client.importNotes(Stream.generate(() -> batch)::iterator);
      assertEquals(1, replies.iterator().next().getCreated());
      replies.close();
      assertFalse(replies.iterator().hasNext());
      notes.cancelled.await();
    }
  }

  @Test
  void aWatchGoesOnFromItsLastCheckpoint() throws Exception {
    var history = new History();
    try (var stage = new Stage(history);
        Watch watch = stage.client.watch(WatchRequest.newBuilder().setAfterRevision(3).build())) {
      assertEquals(Optional.empty(), watch.poll(Duration.ofMillis(1)));
      var first = history.streams.take();
      first.onNext(WatchResponse.newBuilder().setRevision(8).build());
      first.onCompleted();
      // Polls that never wait must still bring the watch through a break.
      while (history.streams.isEmpty()) {
        assertEquals(Optional.empty(), watch.poll(Duration.ZERO));
      }
      var change = Change.newBuilder().setRevision(9).build();
      history
          .streams
          .take()
          .onNext(WatchResponse.newBuilder().setChange(change).setRevision(9).build());
      assertTrue(watch.iterator().hasNext());
      assertEquals(8, watch.revision());
      assertEquals(change, watch.iterator().next());
      assertEquals(9, watch.revision());
      assertEquals(List.of(3L, 8L), List.copyOf(history.starts));
    }
  }

  @Test
  void closingAWatchEndsAnotherThreadsLoop() throws Exception {
    try (var stage = new Stage(new History())) {
      Watch watch = stage.client.watch(WatchRequest.getDefaultInstance());
      var more = new CompletableFuture<Boolean>();
      var reader = new Thread(() -> more.complete(watch.iterator().hasNext()));
      reader.start();
      while (reader.isAlive() && reader.getState() != Thread.State.TIMED_WAITING) {
        Thread.yield();
      }
      watch.close();
      assertFalse(more.get());
    }
  }
}
