import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.protobuf.Timestamp;
import dev.notelith.client.CalendarDuration;
import dev.notelith.client.GraphNote;
import dev.notelith.client.GraphPath;
import dev.notelith.client.GraphRelationship;
import dev.notelith.client.Notelith;
import dev.notelith.client.QueryOptions;
import dev.notelith.client.QueryResult;
import dev.notelith.client.QueryValues;
import dev.notelith.v1.RunQueryRequest;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The driver's {@code execute}. */
final class Statements {
  private Statements() {}

  static JsonObject execute(Notelith client, RunQueryRequest request) throws IOException {
    var parameters = new HashMap<String, Object>();
    request
        .getParametersMap()
        .forEach((name, value) -> parameters.put(name, QueryValues.toNative(value)));
    QueryResult result = client.execute(request.getStatement(), parameters, options(request));
    var last = new HashMap<String, Object>();
    if (!result.rows().isEmpty()) {
      QueryResult.Row row = result.rows().get(result.rows().size() - 1);
      result.columns().forEach(column -> last.put(column, row.get(column)));
    }
    var gson = new Gson();
    var answer = new JsonObject();
    answer.add("columns", gson.toJsonTree(result.columns()));
    answer.add("rows", gson.toJsonTree(shown(result.rows())));
    answer.add("last", gson.toJsonTree(shown(last)));
    answer.add("notices", Driver.json(result.notices()));
    answer.add("plan", Driver.json(result.plan()));
    answer.addProperty("truncated", result.truncated());
    answer.addProperty("revision", Long.toString(result.revision()));
    return answer;
  }

  private static QueryOptions options(RunQueryRequest request) {
    QueryOptions options =
        QueryOptions.defaults()
            .sources(request.getSourcesList().toArray(String[]::new))
            .typeMatch(request.getTypeMatch())
            .maxRows(request.getMaxRows())
            .maxMemoryBytes(request.getMaxMemoryBytes())
            .maxTime(Duration.ofNanos(Math.round(request.getMaxSeconds() * 1e9)));
    if (request.getAllSources()) {
      options = options.allSources();
    }
    if (request.getAsOf().hasRevision()) {
      options = options.asOf(request.getAsOf().getRevision());
    } else if (request.getAsOf().hasTime()) {
      options = options.asOf(instant(request.getAsOf().getTime()));
    }
    return request.hasValidAt() ? options.validAt(instant(request.getValidAt())) : options;
  }

  private static Instant instant(Timestamp time) {
    return Instant.ofEpochSecond(time.getSeconds(), time.getNanos());
  }

  /** A native value in the protocol's form. */
  private static Object shown(Object value) {
    if (value == null) {
      return "null";
    } else if (value instanceof Boolean) {
      return "boolean " + value;
    } else if (value instanceof Long) {
      return "integer " + value;
    } else if (value instanceof Double) {
      return "real " + value;
    } else if (value instanceof String) {
      return "text " + value;
    } else if (value instanceof QueryResult.Row row) {
      return shown(row.values());
    } else if (value instanceof List<?> items) {
      return items.stream().map(Statements::shown).toList();
    } else if (value instanceof Map<?, ?> map) {
      var entries = new HashMap<Object, Object>();
      map.forEach((key, item) -> entries.put(key, shown(item)));
      return entries;
    } else if (value instanceof GraphNote note) {
      return Map.of(
          "note", List.of(note.id(), note.source(), note.path(), note.title(), note.type()));
    } else if (value instanceof GraphRelationship link) {
      var ends = List.of(link.fromId(), link.type(), link.toId());
      return Map.of("relationship", ends, "properties", shown(link.properties()));
    } else if (value instanceof GraphPath path) {
      return Map.of("notes", shown(path.notes()), "relationships", shown(path.relationships()));
    } else if (value instanceof CalendarDuration length) {
      var seconds = BigInteger.valueOf(length.clock().getSeconds());
      var nanos =
          seconds.multiply(BigInteger.TEN.pow(9)).add(BigInteger.valueOf(length.clock().getNano()));
      return "duration " + length.months() + " " + length.days() + " " + nanos;
    }
    return value.getClass().getSimpleName() + " " + value;
  }
}
