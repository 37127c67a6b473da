// A statement's values as text, in order, and as CSV.

import Papa from "papaparse";
import type { Node, QueryRelationship, QueryValue } from "../gen/notelith/v1/note_pb";
import type { QueryRow } from "../gen/notelith/v1/query_service_pb";

const collator = new Intl.Collator(undefined, { numeric: true });

/** A value on one line. `named` says what stands for a note. */
export function textOf(value: QueryValue | undefined, named: "title" | "path"): string {
  const kind = value?.kind;
  switch (kind?.case) {
    case undefined:
      return "";
    case "note":
      return kind.value[named];
    case "relationship":
      return kind.value.type;
    case "path":
      return kind.value.notes.map((note) => note[named]).join(" – ");
    case "list":
      return kind.value.values.map((each) => textOf(each, named)).join(", ");
    case "map":
      return `{${kind.value.entries.map((each) => `${each.key}: ${textOf(each.value, named)}`).join(", ")}}`;
    default:
      return String(kind?.value);
  }
}

export function numberOf({ kind }: QueryValue): number | bigint | undefined {
  return kind.case === "integer" || kind.case === "real" ? kind.value : undefined;
}

/** Sorts rows by a column. Nulls come last either way. */
export function sorted(rows: QueryRow[], column: number, isDescending: boolean): QueryRow[] {
  const keyed = rows.map((row) => {
    const value = row.values[column];
    return {
      row,
      isNull: !value?.kind.case,
      number: value && numberOf(value),
      text: textOf(value, "title"),
    };
  });
  keyed.sort((a, b) => {
    if (a.isNull || b.isNull) return Number(a.isNull) - Number(b.isNull);
    const order =
      a.number !== undefined && b.number !== undefined
        ? Number(a.number > b.number) - Number(a.number < b.number)
        : Number(a.number === undefined) - Number(b.number === undefined) ||
          collator.compare(a.text, b.text);
    return isDescending ? -order : order;
  });
  return keyed.map(({ row }) => row);
}

/** RFC 4180. A text that a spreadsheet would run as a formula gets an apostrophe before it. */
export function csvOf(columns: string[], rows: QueryRow[]): string {
  const data = rows.map((row) =>
    row.values.map((value) => numberOf(value) ?? textOf(value, "path")),
  );
  return `${Papa.unparse([columns, ...data], { escapeFormulae: /^[=+\-@\t\r\n]/ })}\r\n`;
}

/** The notes and relationships anywhere in the rows. */
export function graphParts(rows: QueryRow[]) {
  const notes = new Map<string, Node>();
  const relationships: QueryRelationship[] = [];
  function visit({ kind }: QueryValue): void {
    if (kind.case === "note") notes.set(kind.value.id, kind.value);
    else if (kind.case === "relationship") relationships.push(kind.value);
    else if (kind.case === "list") kind.value.values.forEach(visit);
    else if (kind.case === "map") for (const { value } of kind.value.entries) value && visit(value);
    else if (kind.case === "path") {
      for (const note of kind.value.notes) notes.set(note.id, note);
      relationships.push(...kind.value.relationships);
    }
  }
  for (const row of rows) row.values.forEach(visit);
  const ids = new Set([
    ...notes.keys(),
    ...relationships.flatMap((each) => [each.fromId, each.toId]),
  ]);
  return { ids: [...ids], relationships };
}
