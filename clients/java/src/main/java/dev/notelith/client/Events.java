package dev.notelith.client;

import static dev.notelith.client.Parameters.given;

import com.google.protobuf.ByteString;
import dev.notelith.v1.Event;
import dev.notelith.v1.EventFormat;
import java.time.Instant;

/** Makes events to observe or ingest. An event's {@code toBuilder()} sets its other fields. */
public final class Events {
  private Events() {}

  /** What was said just now, by the pack's default speaker. */
  public static Event text(String text) {
    return Event.newBuilder().setText(Parameters.text(text, "text")).build();
  }

  /** What somebody said just now. The speaker is who "I" is. */
  public static Event text(String text, String speaker) {
    return text(text).toBuilder().setSpeaker(Parameters.text(speaker, "speaker")).build();
  }

  /** What somebody said at a time. */
  public static Event text(String text, String speaker, Instant time) {
    var timestamp = QueryOptions.timestamp(given(time, "time"));
    return text(text, speaker).toBuilder().setTime(timestamp).build();
  }

  /** A file. Each message of a mailbox, and each item of a calendar, becomes an event. */
  public static Event file(String name, EventFormat format, byte[] data) {
    return Event.newBuilder()
        .setFileName(Parameters.text(name, "name"))
        .setFormat(given(format, "format"))
        .setData(ByteString.copyFrom(given(data, "data")))
        .build();
  }
}
