/** A note's fields as native values, to set and to read. */

import type { MessageInitShape } from "@bufbuild/protobuf";
import { errorOf, invalid } from "./errors.js";
import type { FieldSchema } from "./gen/v1.js";
import type { CallOptions } from "./options.js";
import type { Services } from "./services.js";
import { runStatement } from "./statements.js";
import { kindOf, type Value, type ValueKind } from "./values.js";

export type FieldOptions = CallOptions & { source?: string | undefined };

// `properties(n)` has these beside the fields.
const BUILT_IN = new Set(
  (
    "id source path folder title type permalink lane tags aliases created updated " +
    "observations tasks frontmatter"
  ).split(" "),
);

/** Throws `InvalidArgument`, naming the place of what frontmatter cannot hold. */
export function encodeField(key: string, value: unknown): MessageInitShape<typeof FieldSchema> {
  const place = `fields.${key}`;
  const kind = kindOf(value, place, 0);
  switch (kind?.case) {
    case "text":
      return { key, value: kind };
    case "date":
    case "datetime":
      // Frontmatter has offsets, and no names of zones.
      return { key, value: { case: "typed", value: kind.value.replace(/\[.*/, "") } };
    default:
      return { key, value: { case: "json", value: jsonOf(kind, place) } };
  }
}

function jsonOf(kind: ValueKind, place: string): string {
  switch (kind?.case) {
    case undefined:
      return "null";
    case "boolean":
    case "integer":
      return String(kind.value);
    case "real":
      if (!Number.isFinite(kind.value)) throw invalid(place, `${place} is not a finite number`);
      // Without a point, `1e+21` would read back as text.
      return String(kind.value).replace(/^-?\d+(?=e|$)/, "$&.0");
    case "text":
      return JSON.stringify(kind.value);
    case "list":
      return `[${kind.value.values?.map((item, at) => jsonOf(item.kind, `${place}[${at}]`))}]`;
    case "map":
      return `{${kind.value.entries?.map(
        ({ key, value }) => `${JSON.stringify(key)}:${jsonOf(value?.kind, `${place}.${key}`)}`,
      )}}`;
    default:
      throw invalid(place, `${place} is a ${kind?.case}, which cannot be set here: pass its text`);
  }
}

export function readFrontmatter(services: Services, ref: string, options: FieldOptions) {
  return readMap(services, "n.frontmatter", ref, options);
}

export async function readFields(services: Services, ref: string, options: FieldOptions) {
  const properties = await readMap(services, "properties(n)", ref, options);
  return Object.fromEntries(Object.entries(properties).filter(([name]) => !BUILT_IN.has(name)));
}

// GetNote's frontmatter cannot tell `7` from `"7"`, so a statement gives the types.
async function readMap(
  services: Services,
  expression: string,
  ref: string,
  { signal, timeoutMs, ...rest }: FieldOptions,
): Promise<Record<string, Value>> {
  const call = { signal, timeoutMs };
  const { note } = await services.note.getNote({ ...rest, ref, noteOnly: true }, call);
  if (!note) throw errorOf("INTERNAL", "the server's reply has no note");
  const statement = `MATCH (n {id: $id}) RETURN ${expression}`;
  const { rows } = await runStatement(services, note.source, statement, { id: note.id }, call);
  if (rows[0]) return rows[0].get(0) as Record<string, Value>;
  const details = { reason: "NOTE_NOT_FOUND", metadata: { ref } };
  throw errorOf("NOT_FOUND", `the note '${ref}' was deleted while it was read`, details);
}
