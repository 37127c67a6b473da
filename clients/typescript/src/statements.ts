/** Runs a statement, and gathers its replies into one result. */

import { type Timestamp, timestampFromDate } from "@bufbuild/protobuf/wkt";
import { errorOf, invalid } from "./errors.js";
import type { QueryNotice, QueryPlanStep, TypeMatch } from "./gen/v1.js";
import type { CallOptions } from "./options.js";
import type { Services } from "./services.js";
import { encodeParameters, toNative, type Value } from "./values.js";

/** The value of each `$name`. */
export type QueryParameters = Readonly<Record<string, unknown>> | ReadonlyMap<string, unknown>;

/** A limit that is left out is the server's default. */
export interface QueryOptions extends CallOptions {
  /** Whose notes are the nodes. The default is the client's source. */
  sources?: string[] | undefined;
  /** Every source that the caller may read, in place of `sources`. */
  allSources?: boolean | undefined;
  /** How labels are widened by the aliases of each source's pack. */
  typeMatch?: TypeMatch | undefined;
  /** The notes as they were at a revision or a time. */
  asOf?: bigint | Date | undefined;
  /** Under a memory pack, when facts must hold. The default is now. */
  validAt?: Date | undefined;
  /** Further rows are left out, and `truncated` is set. */
  maxRows?: number | undefined;
  maxMemoryBytes?: number | bigint | undefined;
  maxSeconds?: number | undefined;
}

/** All that a statement gave. */
export interface QueryResult {
  readonly columns: string[];
  readonly rows: Row[];
  /** What is probably a mistake, such as a label that no note has. */
  readonly notices: QueryNotice[];
  /** Empty without EXPLAIN or PROFILE. */
  readonly plan: QueryPlanStep[];
  /** There were more rows than `maxRows`. */
  readonly truncated: boolean;
  /** The revision that was read. */
  readonly revision: bigint;
}

/** Native values, by position or by column name. It can be destructured as an array can. */
export class Row implements Iterable<Value> {
  readonly #columns: readonly string[];
  readonly values: Value[];

  constructor(columns: readonly string[], values: Value[]) {
    this.#columns = columns;
    this.values = values;
  }

  /** Throws `InvalidArgument` if there is no such column. */
  get(column: number | string): Value {
    const value = this.values[typeof column === "number" ? column : this.#columns.indexOf(column)];
    if (value !== undefined) return value;
    throw invalid("column", `there is no column ${column} among ${this.#columns.join(", ")}`);
  }

  /** The values by their columns' names. */
  toObject(): Record<string, Value> {
    return Object.fromEntries(this.#columns.map((name, at) => [name, this.get(at)]));
  }

  toJSON(): Record<string, Value> {
    return this.toObject();
  }

  [Symbol.iterator](): Iterator<Value> {
    return this.values.values();
  }
}

/** `source` is the client's own. */
export async function runStatement(
  services: Services,
  source: string,
  statement: string,
  parameters: QueryParameters,
  options: QueryOptions,
): Promise<QueryResult> {
  const { signal, timeoutMs, sources, asOf, validAt, maxMemoryBytes, ...rest } = options;
  const request = {
    ...rest,
    statement,
    parameters: encodeParameters(parameters),
    sources: sources?.length || rest.allSources || !source ? sources : [source],
    asOf: asOf === undefined ? undefined : { point: pointOf(asOf, "asOf") },
    validAt: validAt === undefined ? undefined : timestampOf(validAt, "validAt", "a valid Date"),
    maxMemoryBytes: bytesOf(maxMemoryBytes ?? 0),
  };
  let result: QueryResult | undefined;
  for await (const reply of services.query.runQuery(request, { signal, timeoutMs })) {
    const { columns, notices, plan, truncated, revision } = reply;
    result ??= { columns, rows: [], notices, plan, truncated, revision };
    for (const row of reply.rows)
      result.rows.push(new Row(result.columns, row.values.map(toNative)));
  }
  if (!result) throw errorOf("INTERNAL", "the server ended the call without a reply");
  return result;
}

export function pointOf(asOf: bigint | Date, option: string) {
  if (typeof asOf === "bigint") return { case: "revision", value: asOf } as const;
  return { case: "time", value: timestampOf(asOf, option, "a bigint or a valid Date") } as const;
}

export function timestampOf(time: Date, option: string, wanted: string): Timestamp {
  if (time instanceof Date && !Number.isNaN(time.getTime())) return timestampFromDate(time);
  throw invalid(option, `${option} must be ${wanted}`);
}

function bytesOf(count: number | bigint): bigint {
  if (typeof count === "bigint" || Number.isInteger(count)) return BigInt(count);
  throw invalid("maxMemoryBytes", "maxMemoryBytes must be a whole number");
}
