package dev.notelith.client;

import dev.notelith.v1.QueryNotice;
import dev.notelith.v1.QueryPlanStep;
import dev.notelith.v1.QueryRow;
import dev.notelith.v1.RunQueryResponse;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * All that a statement gave. Looping over it gives the rows.
 *
 * @param notices what is probably a mistake, such as a label that no note has
 * @param plan empty without EXPLAIN or PROFILE
 * @param truncated there were more rows than {@link QueryOptions#maxRows}
 * @param revision the revision that was read
 */
public record QueryResult(
    List<String> columns,
    List<Row> rows,
    List<QueryNotice> notices,
    List<QueryPlanStep> plan,
    boolean truncated,
    long revision)
    implements Iterable<QueryResult.Row> {

  /** A value for each column, of a type that {@link QueryValues#toNative} gives. */
  public record Row(List<String> columns, List<Object> values) {
    /** The value at a position, from zero. */
    public Object get(int position) {
      return values.get(position);
    }

    /** The value in a column. Throws {@code InvalidArgument} if there is no such column. */
    public Object get(String column) {
      int position = columns.indexOf(column);
      if (position < 0) {
        throw Errors.invalid("column", "there is no column " + column + " among " + columns);
      }
      return values.get(position);
    }

    /** The value in a column, or null. Throws {@link ClassCastException} if it has another type. */
    public <T> T get(String column, Class<T> type) {
      Object value = get(column);
      if (value != null && !type.isInstance(value)) {
        String found = value.getClass().getSimpleName();
        throw new ClassCastException(
            column + " has a " + found + ", not a " + type.getSimpleName());
      }
      return type.cast(value);
    }

    /** The values by their columns' names, in order. */
    public Map<String, Object> toMap() {
      var map = new LinkedHashMap<String, Object>();
      for (int i = 0; i < columns.size(); i++) {
        map.put(columns.get(i), values.get(i));
      }
      return map;
    }
  }

  /** Only the first reply has more than rows. */
  static QueryResult of(Iterable<RunQueryResponse> replies) {
    QueryResult result = null;
    var rows = new ArrayList<Row>();
    for (RunQueryResponse reply : replies) {
      if (result == null) {
        result =
            new QueryResult(
                List.copyOf(reply.getColumnsList()),
                Collections.unmodifiableList(rows),
                reply.getNoticesList(),
                reply.getPlanList(),
                reply.getTruncated(),
                reply.getRevision());
      }
      for (QueryRow row : reply.getRowsList()) {
        rows.add(new Row(result.columns, QueryValues.list(row.getValuesList())));
      }
    }
    if (result == null) {
      throw Errors.local(Status.Code.INTERNAL, "the server ended the call without a reply");
    }
    return result;
  }

  @Override
  public Iterator<Row> iterator() {
    return rows.iterator();
  }
}
