package dev.notelith.client;

import dev.notelith.v1.QueryEntry;
import dev.notelith.v1.QueryValue;
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.ZonedDateTime;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Makes native values a statement's parameters or a helper's arguments, or names a bad one. */
final class Parameters {
  // Protobuf reads 100 messages deep, and each map takes three. This also stops a cycle.
  private static final int MOST_LEVELS = 30;

  private Parameters() {}

  static Map<String, QueryValue> of(Map<String, ?> parameters) {
    return entries(parameters, "parameters", 0);
  }

  /** A helper's argument, once it is known to be text that can be sent. */
  static String text(String value, String place) {
    if (!isUnicode(given(value, place))) {
      throw refusal(place, "is not valid Unicode");
    }
    return value;
  }

  static <T> T given(T value, String place) {
    if (value == null) {
      throw refusal(place, "is null");
    }
    return value;
  }

  static <T> List<T> each(List<T> items, String place) {
    int at = 0;
    for (T item : given(items, place)) {
      given(item, place + "[" + at++ + "]");
    }
    return items;
  }

  /** A request, after the caller has set its other fields. */
  static <B> B with(B builder, Consumer<B> options) {
    given(options, "options").accept(builder);
    return builder;
  }

  private static Map<String, QueryValue> entries(Map<?, ?> map, String place, int level) {
    var entries = new TreeMap<String, QueryValue>();
    map.forEach(
        (key, value) -> {
          if (!(key instanceof String name && isUnicode(name))) {
            throw refusal(place, "has a key that is not valid text");
          }
          entries.put(name, message(value, place + "." + name, level));
        });
    return entries;
  }

  static QueryValue message(Object value, String place, int level) {
    var message = QueryValue.newBuilder();
    if (value instanceof Boolean truth) {
      message.setBoolean(truth);
    } else if (value instanceof Long
        || value instanceof Integer
        || value instanceof Short
        || value instanceof Byte) {
      message.setInteger(((Number) value).longValue());
    } else if (value instanceof BigInteger number) {
      if (number.bitLength() > 63) {
        throw refusal(place, "does not fit an integer of 64 bits");
      }
      message.setInteger(number.longValue());
    } else if (value instanceof Double || value instanceof Float) {
      message.setReal(((Number) value).doubleValue());
    } else if (value instanceof CharSequence || value instanceof Character) {
      if (!isUnicode(value.toString())) {
        throw refusal(place, "is not valid Unicode");
      }
      message.setText(value.toString());
    } else if (value instanceof GraphNote
        || value instanceof GraphRelationship
        || value instanceof GraphPath) {
      throw refusal(
          place, "is a " + value.getClass().getSimpleName() + ": pass a note's id instead");
    } else if (value != null && !setTemporal(message, value)) {
      setCollection(message, value, place, level + 1);
    }
    return message.build();
  }

  private static void setCollection(
      QueryValue.Builder message, Object value, String place, int level) {
    if (level > MOST_LEVELS) {
      throw refusal(place, "is over " + MOST_LEVELS + " levels deep, or contains itself");
    } else if (value instanceof Map<?, ?> map) {
      var built = message.getMapBuilder();
      entries(map, place, level)
          .forEach(
              (key, item) -> built.addEntries(QueryEntry.newBuilder().setKey(key).setValue(item)));
    } else if (value instanceof Collection<?> items) {
      var built = message.getListBuilder();
      for (Object item : items) {
        built.addValues(message(item, place + "[" + built.getValuesCount() + "]", level));
      }
    } else if (value.getClass().isArray() && !(value instanceof byte[])) {
      var items = IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i));
      setCollection(message, items.toList(), place, level);
    } else {
      throw refusal(
          place,
          "has the type " + value.getClass().getTypeName() + ", which no statement or field takes");
    }
  }

  /** False if the value is no date, time or duration. */
  private static boolean setTemporal(QueryValue.Builder message, Object value) {
    if (value instanceof LocalDate) {
      message.setDate(value.toString());
    } else if (value instanceof LocalTime) {
      message.setLocalTime(value.toString());
    } else if (value instanceof OffsetTime) {
      message.setTime(value.toString());
    } else if (value instanceof LocalDateTime) {
      message.setLocalDatetime(value.toString());
    } else if (value instanceof Instant || value instanceof OffsetDateTime) {
      message.setDatetime(value.toString());
    } else if (value instanceof ZonedDateTime at) {
      // A zone such as GMT+02:00 is only an offset, and its name is Java's own.
      boolean named = !at.getZone().getId().matches("(UTC?|GMT)[+-].*");
      message.setDatetime((named ? at : at.toOffsetDateTime()).toString());
    } else if (value instanceof CalendarDuration
        || value instanceof Duration
        || value instanceof Period) {
      message.setDuration(value.toString());
    } else if (value instanceof TemporalText text) {
      switch (text.kind()) {
        case DATE -> message.setDate(text.text());
        case LOCAL_TIME -> message.setLocalTime(text.text());
        case TIME -> message.setTime(text.text());
        case LOCAL_DATETIME -> message.setLocalDatetime(text.text());
        case DATETIME -> message.setDatetime(text.text());
        case DURATION -> message.setDuration(text.text());
        default -> {
          return false;
        }
      }
    } else {
      return false;
    }
    return true;
  }

  /** Protobuf would turn half a surrogate pair into a question mark. */
  private static boolean isUnicode(String text) {
    return text.codePoints().noneMatch(point -> Character.getType(point) == Character.SURROGATE);
  }

  static NotelithException refusal(String place, String cause) {
    return Errors.invalid(place, place + " " + cause);
  }
}
