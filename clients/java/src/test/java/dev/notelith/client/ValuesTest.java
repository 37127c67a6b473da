package dev.notelith.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.notelith.v1.QueryValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

final class ValuesTest {
  private static Object echo(Object value) {
    return QueryValues.toNative(Parameters.of(Map.of("p", value)).get("p"));
  }

  @Test
  void parametersMayHaveOtherJavaTypes() {
    assertEquals(List.of(1L, 2L, 0.5, "c"), echo(List.of(1, BigInteger.TWO, 0.5f, 'c')));
    assertEquals(List.of(List.of(7L)), echo(Set.of(new int[] {7})));
    assertEquals(new CalendarDuration(14, -3, Duration.ZERO), echo(Period.of(1, 2, -3)));
    assertEquals(new CalendarDuration(0, 0, Duration.ofHours(36)), echo(Duration.ofHours(36)));
    assertEquals(Instant.EPOCH.atZone(ZoneOffset.UTC), echo(Instant.EPOCH));
    var east = Instant.EPOCH.atZone(ZoneId.of("GMT+02:00"));
    assertEquals(Instant.EPOCH.atZone(ZoneOffset.ofHours(2)), echo(east));
  }

  @Test
  void aZoneThatTheJvmLacksOrReadsOtherwiseStaysText() {
    for (String zone : List.of("Mars/Olympus", "Europe/Oslo")) {
      var text =
          new TemporalText(QueryValue.KindCase.DATETIME, "2026-07-20T14:30+05:00[" + zone + "]");
      assertEquals(text, echo(text));
    }
  }

  @Test
  void whatCannotBeSentIsRefusedWithItsPlace() {
    var cycle = new ArrayList<Object>();
    cycle.add(cycle);
    Map.of(
            "parameters.p.k[1] has the type byte[]",
            new byte[1],
            "java.math.BigDecimal",
            BigDecimal.ONE,
            "64 bits",
            BigInteger.TWO.pow(63),
            "Unicode",
            "\ud800",
            "key",
            Map.of(1, 1),
            "note's id",
            new GraphNote("", "", "", "", ""),
            "contains itself",
            cycle)
        .forEach(
            (cause, value) -> {
              var given = Map.of("k", List.of(0, value));
              var error = assertThrows(NotelithException.InvalidArgument.class, () -> echo(given));
              assertTrue(error.getMessage().contains(cause), error.getMessage());
            });
    assertThrows(
        NotelithException.InvalidArgument.class, () -> QueryOptions.defaults().maxRows(-1));
  }

  @Test
  void aDurationIsAnAmountOfTime() {
    var length = new CalendarDuration(1, 1, Duration.ZERO);
    assertEquals(LocalDate.of(2026, 3, 1), LocalDate.of(2026, 1, 31).plus(length));
    assertEquals(LocalDate.of(2025, 12, 30), LocalDate.of(2026, 1, 31).minus(length));
    assertThrows(DateTimeException.class, length::toDuration);
    assertEquals(
        Duration.ofHours(23), new CalendarDuration(0, 1, Duration.ofHours(-1)).toDuration());
  }

  @Test
  void aRowIsReadByPositionOrByName() {
    var row = new QueryResult.Row(List.of("n", "none"), Arrays.asList(7L, null));
    assertEquals(
        List.of(7L, 7L, 7L), List.of(row.get(0), row.get("n", Long.class), row.toMap().get("n")));
    assertNull(row.get("none", String.class));
    var error = assertThrows(ClassCastException.class, () -> row.get("n", String.class));
    assertEquals("n has a Long, not a String", error.getMessage());
    assertThrows(NotelithException.InvalidArgument.class, () -> row.get("m"));
  }
}
