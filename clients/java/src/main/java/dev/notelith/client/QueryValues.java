package dev.notelith.client;

import dev.notelith.v1.Node;
import dev.notelith.v1.QueryMap;
import dev.notelith.v1.QueryRelationship;
import dev.notelith.v1.QueryValue;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Makes the API's {@link QueryValue} a native value. */
public final class QueryValues {
  private QueryValues() {}

  /**
   * Converts a value of a row, or of a note's {@code getFieldsMap()}. A field that is absent is
   * null.
   *
   * <p>It gives null, a Boolean, Long, Double or String, an unmodifiable List or Map, a LocalDate,
   * LocalTime, OffsetTime, LocalDateTime or ZonedDateTime, or a {@link CalendarDuration}, {@link
   * TemporalText}, {@link GraphNote}, {@link GraphRelationship} or {@link GraphPath}.
   */
  public static Object toNative(QueryValue value) {
    if (value == null) {
      return null;
    }
    return switch (value.getKindCase()) {
      case KIND_NOT_SET -> null;
      case BOOLEAN -> value.getBoolean();
      case INTEGER -> value.getInteger();
      case REAL -> value.getReal();
      case TEXT -> value.getText();
      case LIST -> list(value.getList().getValuesList());
      case MAP -> map(value.getMap());
      case NOTE -> note(value.getNote());
      case RELATIONSHIP -> relationship(value.getRelationship());
      case PATH ->
          new GraphPath(
              value.getPath().getNotesList().stream().map(QueryValues::note).toList(),
              value.getPath().getRelationshipsList().stream()
                  .map(QueryValues::relationship)
                  .toList());
      case DATE -> temporal(value, value.getDate(), LocalDate::parse);
      case LOCAL_TIME -> temporal(value, value.getLocalTime(), LocalTime::parse);
      case TIME -> temporal(value, value.getTime(), OffsetTime::parse);
      case LOCAL_DATETIME -> temporal(value, value.getLocalDatetime(), LocalDateTime::parse);
      case DATETIME -> temporal(value, value.getDatetime(), QueryValues::zoned);
      case DURATION -> temporal(value, value.getDuration(), CalendarDuration::parse);
    };
  }

  static List<Object> list(List<QueryValue> values) {
    return values.stream().map(QueryValues::toNative).toList();
  }

  private static Map<String, Object> map(QueryMap message) {
    var entries = new LinkedHashMap<String, Object>();
    message.getEntriesList().forEach(each -> entries.put(each.getKey(), toNative(each.getValue())));
    return Collections.unmodifiableMap(entries);
  }

  private static GraphNote note(Node node) {
    return new GraphNote(
        node.getId(), node.getSource(), node.getPath(), node.getTitle(), node.getType());
  }

  private static GraphRelationship relationship(QueryRelationship link) {
    return new GraphRelationship(
        link.getType(), link.getFromId(), link.getToId(), map(link.getProperties()));
  }

  private static Object temporal(QueryValue value, String text, Function<String, Object> parse) {
    try {
      return parse.apply(text);
    } catch (DateTimeException unfit) {
      return new TemporalText(value.getKindCase(), text);
    }
  }

  /** {@code ZonedDateTime.parse} would move the clock where the JVM's zone has another offset. */
  private static ZonedDateTime zoned(String text) {
    String[] parts = text.split("[\\[\\]]");
    var fixed = OffsetDateTime.parse(parts[0]);
    ZoneId zone = parts.length > 1 ? ZoneId.of(parts[1]) : fixed.getOffset();
    return ZonedDateTime.ofStrict(fixed.toLocalDateTime(), fixed.getOffset(), zone);
  }
}
