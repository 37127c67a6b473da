/** Turns what a caller wrote into a request's bytes, and leaves the caller's object alone. */

import { randomUUID } from "node:crypto";
import { create, type DescField, type DescMessage, toBinary } from "@bufbuild/protobuf";
import { invalid, messageOf, NotelithError } from "./errors.js";

export type Fields = Record<string, unknown>;

/** Fills an empty `request_id` at the top, and an empty `source` in it and in nested requests. */
export function encodeRequest(schema: DescMessage, request: unknown, source: string): Uint8Array {
  try {
    const fields = complete(schema, request, source, schema.name);
    if ("requestId" in schema.field) fields.requestId ||= randomUUID();
    return toBinary(schema, create(schema, fields));
  } catch (error) {
    if (error instanceof NotelithError) throw error;
    throw invalid(schema.name, `${schema.name}: ${messageOf(error)}`, error);
  }
}

// Protobuf drops a key that it does not know, and a misspelt `etag` would then lose an update.
function complete(schema: DescMessage, given: unknown, source: string, place: string): Fields {
  if (typeof given !== "object" || given === null || Array.isArray(given)) {
    throw invalid(place, `${place} must be an object`);
  }
  if (given instanceof Date) {
    throw invalid(place, `${place} must be a message: convert the Date with timestampFromDate`);
  }
  const fields: Fields = {};
  for (const [key, value] of Object.entries(given)) {
    if (key === "$typeName" || key === "$unknown" || value === undefined) continue;
    const member = schema.members.find((each) => each.localName === key);
    if (!member) {
      const known = schema.members.map((each) => each.localName).join(", ");
      throw invalid(`${place}.${key}`, `${place} has no field "${key}": it has ${known}`);
    }
    if (value === null) continue;
    if (member.kind === "field") {
      fields[key] = completeField(member, value, source, `${place}.${key}`);
    } else if (typeof value !== "object" || value.case !== undefined || !("case" in value)) {
      const field = member.fields.find((each) => each.localName === value.case);
      if (!field) {
        const cases = member.fields.map((each) => each.localName).join(", ");
        throw invalid(`${place}.${key}`, `${place}.${key} must be { case, value }: ${cases}`);
      }
      const inner = completeField(field, value.value, source, `${place}.${value.case}`);
      fields[key] = { case: value.case, value: inner };
    }
  }
  const hasSource = schema.name.endsWith("Request") && schema.field.source?.fieldKind === "scalar";
  if (hasSource) fields.source ||= source;
  return fields;
}

function completeField(field: DescField, value: unknown, source: string, place: string): unknown {
  const { message } = field;
  if (field.fieldKind === "list") {
    if (!Array.isArray(value)) throw invalid(place, `${place} must be an array`);
    return message
      ? value.map((it, at) => complete(message, it, source, `${place}[${at}]`))
      : value;
  }
  // A Struct is held as plain JSON, with keys of the caller's choosing.
  if (field.fieldKind !== "message" || field.message.typeName === "google.protobuf.Struct") {
    return value;
  }
  return complete(field.message, value, source, place);
}
