/** Dates, times and durations, to and from the API's ISO 8601 text. */

import { invalid } from "./errors.js";

export const TEMPORAL_KINDS = [
  "date",
  "localTime",
  "time",
  "localDatetime",
  "datetime",
  "duration",
] as const;

export type TemporalKind = (typeof TEMPORAL_KINDS)[number];

const SECOND = 1_000_000_000n;
const MINUTE = 60n * SECOND;
const HOUR = 60n * MINUTE;
const DURATION =
  /^P(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?\d+)(?:\.(\d{1,9}))?S)?)?$/;
const DATED =
  /^([+-]\d{6}|\d{4})(-\d\d-\d\d)(?:T(\d\d:\d\d)(:\d\d)?(?:\.(\d+))?(?:Z|([+-])(\d\d):(\d\d)(?::(\d\d))?)?(?:\[.+\])?)?$/;
const IN_UTC_TO_MILLISECONDS = /:\d\d(\.\d{1,3})?Z$/;

/** A date or a time that a `Date` cannot hold exactly, as its ISO 8601 text. */
export class TemporalText {
  readonly kind: TemporalKind;
  readonly text: string;

  constructor(kind: TemporalKind, text: string) {
    this.kind = kind;
    this.text = text;
  }

  /** The instant, cut to milliseconds. A missing time is midnight, and a missing offset UTC. */
  toDate(): Date {
    const date = instantOf(this.text);
    if (!date) throw invalid("text", `${this.text} has no date, so it is no instant`);
    return date;
  }

  toString(): string {
    return this.text;
  }

  toJSON(): string {
    return this.text;
  }
}

/** Months, days and clock time, kept apart because none is a fixed number of another. */
export class CalendarDuration {
  readonly months: number;
  readonly days: number;
  readonly nanoseconds: bigint;

  constructor(parts: { months?: number; days?: number; nanoseconds?: bigint } = {}) {
    const { months = 0, days = 0, nanoseconds = 0n } = parts;
    if (![months, days].every(Number.isSafeInteger) || typeof nanoseconds !== "bigint") {
      throw invalid("duration", "months and days must be whole numbers, and nanoseconds a bigint");
    }
    this.months = months;
    this.days = days;
    this.nanoseconds = nanoseconds;
  }

  /** Its length, with days of 24 hours. It throws if there are months, whose lengths differ. */
  toMilliseconds(): number {
    if (this.months) throw invalid("months", `${this} has months, and so no fixed length`);
    return this.days * 86_400_000 + Number(this.nanoseconds) / 1e6;
  }

  /** ISO 8601, with a sign on each part: `P1Y2M-3DT4H0.5S`. */
  toString(): string {
    const part = (amount: number | bigint, unit: string) => (amount ? `${amount}${unit}` : "");
    const { months, nanoseconds } = this;
    const rest = (nanoseconds < 0n ? -nanoseconds : nanoseconds) % MINUTE;
    const fraction = `.${String(rest % SECOND).padStart(9, "0")}`.replace(/\.?0*$/, "");
    const seconds = rest ? `${nanoseconds < 0n ? "-" : ""}${rest / SECOND}${fraction}S` : "";
    const days = part(Math.trunc(months / 12), "Y") + part(months % 12, "M") + part(this.days, "D");
    const clock =
      part(nanoseconds / HOUR, "H") + part((nanoseconds % HOUR) / MINUTE, "M") + seconds;
    return days && !clock ? `P${days}` : `P${days}T${clock || "0S"}`;
  }

  toJSON(): string {
    return this.toString();
  }
}

/** The native value, or `TemporalText` if that would lose something. */
export function readTemporal(
  kind: TemporalKind,
  text: string,
): Date | CalendarDuration | TemporalText {
  const isInstant = kind === "datetime" && IN_UTC_TO_MILLISECONDS.test(text);
  const native = kind === "duration" ? durationOf(text) : isInstant && instantOf(text);
  return native || new TemporalText(kind, text);
}

// `Date.parse` reads a time without an offset as local, and refuses zones and an offset's seconds.
function instantOf(text: string): Date | undefined {
  const found = DATED.exec(text);
  if (!found) return undefined;
  const [, year, day, clock = "00:00", second = ":00", fraction = "", sign, ...offset] = found;
  const wall = Date.parse(
    `${year}${day}T${clock}${second}.${fraction.padEnd(3, "0").slice(0, 3)}Z`,
  );
  const seconds = offset.reduce((sum, part) => 60 * sum + Number(part ?? 0), 0);
  return Number.isNaN(wall) ? undefined : new Date(wall - (sign === "-" ? -1000 : 1000) * seconds);
}

function durationOf(text: string): CalendarDuration | undefined {
  const found = DURATION.exec(text);
  if (!found) return undefined;
  const part = (group: number) => BigInt(found[group] ?? 0);
  const [months, days] = [Number(12n * part(1) + part(2)), Number(part(3))];
  if (![months, days].every(Number.isSafeInteger)) return undefined;
  const rest = BigInt((found[6] ?? "0") + (found[7] ?? "").padEnd(9, "0"));
  return new CalendarDuration({
    months,
    days,
    nanoseconds: part(4) * HOUR + part(5) * MINUTE + rest,
  });
}
