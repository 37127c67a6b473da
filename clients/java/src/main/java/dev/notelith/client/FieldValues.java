package dev.notelith.client;

import static java.util.stream.Collectors.joining;

import dev.notelith.v1.Field;
import dev.notelith.v1.GetNoteRequest;
import dev.notelith.v1.Note;
import dev.notelith.v1.QueryValue;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A note's fields as native values, to set and to read. */
final class FieldValues {
  // A statement's `properties(n)` has these beside the fields.
  private static final Set<String> BUILT_IN =
      Set.of(
          ("id source path folder title type permalink lane tags aliases created updated"
                  + " observations tasks frontmatter")
              .split(" "));

  private FieldValues() {}

  static Map<String, Object> frontmatter(Notelith client, String ref) {
    return read(client, "n.frontmatter", ref);
  }

  static Map<String, Object> fields(Notelith client, String ref) {
    var fields = new LinkedHashMap<>(read(client, "properties(n)", ref));
    fields.keySet().removeAll(BUILT_IN);
    return Collections.unmodifiableMap(fields);
  }

  /** GetNote's frontmatter cannot tell 7 from "7", so a statement gives the types. */
  @SuppressWarnings("unchecked") // Both expressions give a map.
  private static Map<String, Object> read(Notelith client, String expression, String ref) {
    var request = GetNoteRequest.newBuilder().setRef(Parameters.text(ref, "ref")).setNoteOnly(true);
    Note note = client.getNote(request.build()).getNote();
    String statement = "MATCH (n {id: $id}) RETURN " + expression + " AS found";
    var options = QueryOptions.defaults().sources(note.getSource());
    for (var row : client.execute(statement, Map.of("id", note.getId()), options)) {
      return row.get("found", Map.class);
    }
    throw Errors.deletedWhileRead(ref);
  }

  /** Converts a native value, or names the place of what frontmatter cannot hold. */
  static Field encode(String key, Object value) {
    var field = Field.newBuilder().setKey(Parameters.text(key, "key"));
    String place = "fields." + key;
    QueryValue message = Parameters.message(value, place, 0);
    switch (message.getKindCase()) {
      case TEXT -> field.setText(message.getText());
      case DATE -> field.setTyped(message.getDate());
      // Frontmatter has offsets, and no names of zones.
      case DATETIME -> field.setTyped(message.getDatetime().split("\\[")[0]);
      default -> field.setJson(json(message, place));
    }
    return field.build();
  }

  private static String json(QueryValue value, String place) {
    return switch (value.getKindCase()) {
      case KIND_NOT_SET -> "null";
      case BOOLEAN -> String.valueOf(value.getBoolean());
      case INTEGER -> String.valueOf(value.getInteger());
      case REAL -> {
        if (!Double.isFinite(value.getReal())) {
          throw Parameters.refusal(place, "is not a finite number");
        }
        yield String.valueOf(value.getReal()).replace('E', 'e');
      }
      case TEXT -> quoted(value.getText());
      case LIST ->
          IntStream.range(0, value.getList().getValuesCount())
              .mapToObj(at -> json(value.getList().getValues(at), place + "[" + at + "]"))
              .collect(joining(",", "[", "]"));
      case MAP ->
          value.getMap().getEntriesList().stream()
              .map(it -> quoted(it.getKey()) + ":" + json(it.getValue(), place + "." + it.getKey()))
              .collect(joining(",", "{", "}"));
      default -> {
        String kind = value.getKindCase().name().toLowerCase(Locale.ROOT).replace('_', ' ');
        throw Parameters.refusal(
            place, "is a " + kind + ", which cannot be set here: pass its text");
      }
    };
  }

  private static String quoted(String text) {
    var quoted = new StringBuilder("\"");
    for (char each : text.toCharArray()) {
      boolean special = each < ' ' || each == '"' || each == '\\';
      quoted.append(special ? "\\u%04x".formatted((int) each) : each);
    }
    return quoted.append('"').toString();
  }
}
