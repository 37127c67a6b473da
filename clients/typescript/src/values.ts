/** The API's `QueryValue` as a native value, and a parameter as a `QueryValue`. */

import type { MessageInitShape } from "@bufbuild/protobuf";
import { invalid } from "./errors.js";
import type * as v1 from "./gen/v1.js";
import { CalendarDuration, readTemporal, TEMPORAL_KINDS, TemporalText } from "./temporal.js";

/** An integer is a `number` if that holds it exactly, and else a `bigint`. */
export type Value =
  | null
  | boolean
  | number
  | bigint
  | string
  | Date
  | TemporalText
  | CalendarDuration
  | GraphNote
  | GraphRelationship
  | GraphPath
  | Value[]
  | { [key: string]: Value };

type ValueInit = MessageInitShape<typeof v1.QueryValueSchema>;
export type ValueKind = ValueInit["kind"];

// Protobuf reads 100 messages deep, and each map takes three. This also stops a cycle.
const MOST_LEVELS = 30;

/** A note in a result. Its `id` is a ref for any other call. */
export class GraphNote {
  readonly id: string;
  readonly source: string;
  readonly path: string;
  readonly title: string;
  readonly type: string;

  constructor(node: v1.Node) {
    this.id = node.id;
    this.source = node.source;
    this.path = node.path;
    this.title = node.title;
    this.type = node.type;
  }
}

/** A verb from one note to another, with the properties of the first line that states it. */
export class GraphRelationship {
  readonly type: string;
  readonly fromId: string;
  readonly toId: string;
  readonly properties: Record<string, Value>;

  constructor(relationship: v1.QueryRelationship) {
    this.type = relationship.type;
    this.fromId = relationship.fromId;
    this.toId = relationship.toId;
    this.properties = objectOf(relationship.properties);
  }
}

/** Notes in order, and the relationship between each and the next, in either direction. */
export class GraphPath {
  readonly notes: GraphNote[];
  readonly relationships: GraphRelationship[];

  constructor(path: v1.QueryPath) {
    this.notes = path.notes.map((node) => new GraphNote(node));
    this.relationships = path.relationships.map((each) => new GraphRelationship(each));
  }
}

/** Makes a value of a row, or of a note's `fields`, native. A field that is absent is null. */
export function toNative(message: v1.QueryValue | undefined): Value {
  if (!message) return null;
  const { kind } = message;
  switch (kind.case) {
    case undefined:
      return null;
    case "boolean":
    case "real":
    case "text":
      return kind.value;
    case "integer":
      return Number.isSafeInteger(Number(kind.value)) ? Number(kind.value) : kind.value;
    case "list":
      return kind.value.values.map(toNative);
    case "map":
      return objectOf(kind.value);
    case "note":
      return new GraphNote(kind.value);
    case "relationship":
      return new GraphRelationship(kind.value);
    case "path":
      return new GraphPath(kind.value);
    default:
      return readTemporal(kind.case, kind.value);
  }
}

// Assignment would take a note's key `__proto__` for the object's prototype.
function objectOf(map: v1.QueryMap | undefined): Record<string, Value> {
  return Object.fromEntries(map?.entries.map(({ key, value }) => [key, toNative(value)]) ?? []);
}

/** Throws `InvalidArgument`, naming the place of what cannot be sent. */
export function encodeParameters(parameters: unknown): Record<string, ValueInit> {
  if (!isMap(parameters)) throw invalid("parameters", "parameters must be an object or a Map");
  return Object.fromEntries(entriesOf(parameters, "parameters", 0));
}

function isMap(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  // A test runner's sandbox has an `Object.prototype` of its own.
  return value instanceof Map || prototype === null || Object.getPrototypeOf(prototype) === null;
}

function entriesOf(map: object, place: string, level: number): [string, ValueInit][] {
  const entries = map instanceof Map ? [...map] : Object.entries(map);
  return entries.map(([key, value]) => {
    if (typeof key !== "string" || !key.isWellFormed()) {
      throw invalid(place, `${place} has a key that is not valid text`);
    }
    return [key, { kind: kindOf(value, `${place}.${key}`, level) }];
  });
}

export function kindOf(value: unknown, place: string, level: number): ValueKind {
  const refusal = (cause: string) => invalid(place, `${place} ${cause}`);
  switch (typeof value) {
    case "undefined":
      throw refusal("is undefined: pass null for no value");
    case "boolean":
      return { case: "boolean", value };
    case "number":
      if (!Number.isSafeInteger(value) || Object.is(value, -0)) return { case: "real", value };
      return { case: "integer", value: BigInt(value) };
    case "bigint":
      if (BigInt.asIntN(64, value) !== value) throw refusal("does not fit an integer of 64 bits");
      return { case: "integer", value };
    case "string":
      if (!value.isWellFormed()) throw refusal("is not valid Unicode");
      return { case: "text", value };
  }
  if (value === null) return { case: undefined };
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw refusal("is an invalid Date");
    return { case: "datetime", value: value.toISOString() };
  }
  if (value instanceof CalendarDuration) return { case: "duration", value: value.toString() };
  if (value instanceof TemporalText) {
    if (!TEMPORAL_KINDS.includes(value.kind)) throw refusal(`has the unknown kind ${value.kind}`);
    return { case: value.kind, value: value.text };
  }
  if ([GraphNote, GraphRelationship, GraphPath].some((type) => value instanceof type)) {
    throw refusal("is a part of the graph: pass a note's id instead");
  }
  if (level === MOST_LEVELS)
    throw refusal(`is over ${MOST_LEVELS} levels deep, or contains itself`);
  if (Array.isArray(value) || value instanceof Set) {
    const values = Array.from(value, (item, at) => ({
      kind: kindOf(item, `${place}[${at}]`, level + 1),
    }));
    return { case: "list", value: { values } };
  }
  if (!isMap(value)) {
    throw refusal(
      `has the type ${Object(value).constructor?.name}, which no statement or field takes`,
    );
  }
  const entries = entriesOf(value, place, level + 1).map(([key, value]) => ({ key, value }));
  return { case: "map", value: { entries } };
}
