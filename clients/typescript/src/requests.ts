/** Turns what a caller wrote into a request's bytes, and leaves the caller's object alone. */

import { randomUUID } from "node:crypto";
import { create, type DescField, type DescMessage, ScalarType, toBinary } from "@bufbuild/protobuf";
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
  if (field.fieldKind === "map") return value;
  if (field.fieldKind !== "list") return completeValue(field, value, source, place);
  if (!Array.isArray(value)) throw invalid(place, `${place} must be an array`);
  return value.map((item, at) => completeValue(field, item, source, `${place}[${at}]`));
}

// Protobuf would turn any value into text, and half a surrogate pair into U+FFFD.
function completeValue(field: DescField, value: unknown, source: string, place: string): unknown {
  if (field.message) return complete(field.message, value, source, place);
  if (field.enum && typeof value !== "number") {
    throw invalid(place, `${place} must be a member of the enum ${field.enum.name}`);
  }
  if (field.scalar === ScalarType.BYTES && !(value instanceof Uint8Array)) {
    throw invalid(place, `${place} must be a Uint8Array`);
  }
  if (field.scalar === ScalarType.STRING) {
    if (typeof value !== "string") throw invalid(place, `${place} must be a string`);
    if (!value.isWellFormed()) throw invalid(place, `${place} is not valid Unicode`);
  }
  return value;
}
