// Numbers and times for people.

import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";

const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

export function number(value: number | bigint): string {
  return value.toLocaleString("en");
}

export function count(value: number | bigint, noun: string): string {
  return `${number(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;
}

/** The day in UTC, which is the zone of a note's dates. */
export function day(time: Timestamp | number): string {
  const date = typeof time === "number" ? new Date(time) : timestampDate(time);
  return date.toISOString().slice(0, 10);
}

export function dateAndTime(time: Timestamp | undefined): string {
  const style = { dateStyle: "medium", timeStyle: "short" } as const;
  return time ? timestampDate(time).toLocaleString(undefined, style) : "";
}

export function ago(time: Timestamp | undefined): string {
  if (!time) return "";
  const seconds = (Date.now() - timestampDate(time).getTime()) / 1000;
  if (seconds > 14 * 86_400 || seconds < -60) return day(time);
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
  if (!unit || !size) return "just now";
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / size), unit);
}
