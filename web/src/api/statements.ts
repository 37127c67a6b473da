// Running statements, and reading their values.

import type { Node, QueryValue } from "../gen/notelith/v1/note_pb";
import { TypeMatch } from "../gen/notelith/v1/note_pb";
import type { RunQueryResponse } from "../gen/notelith/v1/query_service_pb";
import type { Scope } from "./cache";
import { api } from "./client";

/** Runs a statement, and joins its replies into one. */
export async function run(
  { source, asOf, validAt, signal }: Scope,
  statement: string,
  options: { texts?: Record<string, string>; maxRows?: number; typeMatch?: TypeMatch } = {},
): Promise<RunQueryResponse> {
  const { texts = {}, ...others } = options;
  const parameters = Object.fromEntries(
    Object.entries(texts).map(([name, value]) => [
      name,
      { kind: { case: "text" as const, value } },
    ]),
  );
  const request = { statement, parameters, sources: [source], asOf, validAt, ...others };
  const replies: RunQueryResponse[] = [];
  for await (const reply of api.queries.runQuery(request, { signal })) replies.push(reply);
  return { ...(replies[0] as RunQueryResponse), rows: replies.flatMap((reply) => reply.rows) };
}

/** The rows of one of the page's own statements, which knows their types. Labels are exact. */
export async function rows<Row extends unknown[]>(
  scope: Scope,
  statement: string,
  texts: Record<string, string> = {},
): Promise<Row[]> {
  const reply = await run(scope, statement, { texts, typeMatch: TypeMatch.EXACT });
  return reply.rows.map((row) => row.values.map(plain) as Row);
}

/** A value as JavaScript's own. Parts of the graph stay messages, and times stay text. */
export function plain(value: QueryValue | undefined): unknown {
  const kind = value?.kind;
  switch (kind?.case) {
    case undefined:
      return null;
    case "integer":
      return Number(kind.value);
    case "list":
      return kind.value.values.map(plain);
    case "map":
      return Object.fromEntries(kind.value.entries.map((each) => [each.key, plain(each.value)]));
    default:
      return kind?.value;
  }
}

/** A label, verb or field as a statement must spell it. */
export function name(text: string): string {
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(text) ? text : `\`${text.replaceAll("`", "``")}\``;
}

export function quoted(text: string): string {
  return `'${text.replace(/[\\']/g, "\\$&")}'`;
}

export type Filter = Record<"type" | "tag" | "folder", string>;

/** The clause that matches a filter's notes as `n`. The filter is also its parameters. */
export function matching({ type, tag, folder }: Filter): string {
  const conditions = [
    tag && "any(t IN n.tags WHERE toLower(t) + '/' STARTS WITH toLower($tag) + '/')",
    folder && "n.path STARTS WITH $folder + '/'",
  ].filter(Boolean);
  const where = conditions.length ? ` WHERE ${conditions.join(" AND ")}` : "";
  return `MATCH (n${type && `:${name(type)}`})${where}`;
}

/** What it takes to show a note's name, and to link to it. */
export type Named = Pick<Node, "id" | "source" | "path" | "title" | "type">;
