/** Any reply or result as a value that `JSON.stringify` takes. */

import {
  createRegistry,
  type DescFile,
  isMessage,
  type JsonValue,
  toJson as messageToJson,
  type Registry,
} from "@bufbuild/protobuf";
import { file_google_protobuf_timestamp } from "@bufbuild/protobuf/wkt";
import * as v1 from "./gen/v1.js";

let registry: Registry | undefined;

/**
 * A message takes protobuf's JSON form, with its empty fields too: enums by name, times in
 * RFC 3339 and a `oneof` as its one field. Anywhere, a `bigint` is decimal text and bytes are base64.
 */
export function toJson(value: unknown): JsonValue {
  if (value === null || value === undefined) return null;
  if (typeof value === "boolean" || typeof value === "string") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (typeof value !== "object") return String(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, toJson);
  if (isMessage(value)) {
    registry ??= createRegistry(file_google_protobuf_timestamp, ...files());
    const schema = registry.getMessage(value.$typeName);
    if (schema) return messageToJson(schema, value, { alwaysEmitImplicit: true });
  }
  if ("toJSON" in value && typeof value.toJSON === "function") return toJson(value.toJSON());
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(
    entries.filter(([, item]) => item !== undefined).map(([key, item]) => [key, toJson(item)]),
  );
}

function files(): DescFile[] {
  return Object.values<object>(v1).filter(
    (each): each is DescFile => "kind" in each && each.kind === "file",
  );
}
