package dev.notelith.client;

import com.google.protobuf.Message;
import dev.notelith.v1.GraphServiceGrpc;
import dev.notelith.v1.HistoryServiceGrpc;
import dev.notelith.v1.MemoryServiceGrpc;
import dev.notelith.v1.NoteServiceGrpc;
import io.grpc.MethodDescriptor;
import java.util.Set;

/**
 * Sends one server's small reads together, at a fraction of the cost of a call for each. Its stream
 * is open while there are any.
 */
final class Gatherer {
  private static final Set<String> SMALL_READS =
      Set.of(
          NoteServiceGrpc.SERVICE_NAME + "/GetNote",
          GraphServiceGrpc.SERVICE_NAME + "/Traverse",
          GraphServiceGrpc.SERVICE_NAME + "/FindPath",
          GraphServiceGrpc.SERVICE_NAME + "/QueryNotes",
          MemoryServiceGrpc.SERVICE_NAME + "/ListFacts",
          HistoryServiceGrpc.SERVICE_NAME + "/ListVersions");

  /** A larger request is a plain call. */
  private static final int SMALL_BYTES = 16 << 10;

  private ReadStream stream;
  private long lastRead = System.nanoTime() - 2 * ReadStream.IDLE_NANOS;

  static boolean isSmall(MethodDescriptor<?, ?> method, Message request) {
    return SMALL_READS.contains(method.getFullMethodName())
        && request.getSerializedSize() <= SMALL_BYTES;
  }

  /** Queues a read and returns its stream, or null if it should be a plain call. */
  synchronized ReadStream add(
      Connection connection, Connection.Route route, ReadStream.Pending read) {
    long sinceLast = System.nanoTime() - lastRead;
    lastRead += sinceLast;
    if (stream != null && stream.add(read)) {
      return stream;
    }
    // A lone read would only pay for opening the stream.
    if (sinceLast > ReadStream.IDLE_NANOS || (stream != null && !stream.mayBeReplaced())) {
      return null;
    }
    stream = new ReadStream(connection, route);
    return stream.add(read) ? stream : null;
  }
}
