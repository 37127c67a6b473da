package dev.notelith.client;

import static java.time.temporal.ChronoUnit.DAYS;
import static java.time.temporal.ChronoUnit.MONTHS;
import static java.time.temporal.ChronoUnit.NANOS;
import static java.time.temporal.ChronoUnit.SECONDS;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAmount;
import java.time.temporal.TemporalUnit;
import java.time.temporal.UnsupportedTemporalTypeException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Months, days and clock time, kept apart because none is a fixed number of another. It can be
 * added to a date or a time, as in {@code date.plus(duration)}.
 */
public record CalendarDuration(long months, long days, Duration clock) implements TemporalAmount {
  private static final List<TemporalUnit> UNITS = List.of(MONTHS, DAYS, SECONDS, NANOS);
  private static final Pattern TEXT =
      Pattern.compile("P(?:(-?\\d+)Y)?(?:(-?\\d+)M)?(?:(-?\\d+)D)?(T.+)?");

  /** The parts may differ in sign. */
  public CalendarDuration {
    Objects.requireNonNull(clock, "clock");
  }

  static CalendarDuration parse(String text) {
    Matcher found = TEXT.matcher(text);
    if (!found.matches()) {
      throw new DateTimeException(text + " is not a duration");
    }
    Duration clock = found.group(4) == null ? Duration.ZERO : Duration.parse("P" + found.group(4));
    return new CalendarDuration(12 * part(found, 1) + part(found, 2), part(found, 3), clock);
  }

  private static long part(Matcher found, int group) {
    return found.group(group) == null ? 0 : Long.parseLong(found.group(group));
  }

  /** Its length, with days of 24 hours. Throws {@link DateTimeException} if it has months. */
  public Duration toDuration() {
    if (months != 0) {
      throw new DateTimeException(this + " has months, and so no fixed length");
    }
    return clock.plusDays(days);
  }

  @Override
  public List<TemporalUnit> getUnits() {
    return UNITS;
  }

  @Override
  public long get(TemporalUnit unit) {
    if (!UNITS.contains(unit)) {
      throw new UnsupportedTemporalTypeException("Unsupported unit: " + unit);
    }
    return unit == MONTHS ? months : unit == DAYS ? days : clock.get(unit);
  }

  @Override
  public Temporal addTo(Temporal start) {
    return shifted(start, 1);
  }

  @Override
  public Temporal subtractFrom(Temporal start) {
    return shifted(start, -1);
  }

  /** A part that is zero is skipped, since a date has no seconds and a time no days. */
  private Temporal shifted(Temporal moment, int sign) {
    for (TemporalUnit unit : UNITS) {
      moment = get(unit) == 0 ? moment : moment.plus(sign * get(unit), unit);
    }
    return moment;
  }

  /** ISO 8601, with a sign on each part: {@code P1Y2M-3DT4H0.5S}. */
  @Override
  public String toString() {
    String calendar = amount(months / 12, "Y") + amount(months % 12, "M") + amount(days, "D");
    boolean hasClock = calendar.isEmpty() || !clock.isZero();
    return "P" + calendar + (hasClock ? clock.toString().substring(1) : "");
  }

  private static String amount(long count, String unit) {
    return count == 0 ? "" : count + unit;
  }
}
