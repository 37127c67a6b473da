/** Speaks the protocol of `clients/conformance/README.md` through the package's public API. */

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import {
  type DescMessage,
  type DescMethod,
  type DescService,
  fromJson,
  type JsonValue,
  type Message,
  toJson,
} from "@bufbuild/protobuf";
import { timestampDate } from "@bufbuild/protobuf/wkt";
import {
  CalendarDuration,
  type Client,
  connect,
  GraphNote,
  GraphPath,
  GraphRelationship,
  NotelithError,
  TemporalText,
  toNative,
  type Value,
  type Watch,
} from "notelith-client";
import * as v1 from "notelith-client/v1";

interface Command {
  op: "connect" | "call" | "together" | "pages" | "execute" | "import" | "watch" | "changes";
  address?: string;
  source?: string;
  actor?: string;
  token?: string;
  ca_file?: string;
  cert_file?: string;
  key_file?: string;
  timeout_ms?: number;
  consistency?: "fastest" | "newest";
  plain_reads?: boolean;
  commands: Command[];
  method: string;
  request?: JsonValue;
  requests?: JsonValue[];
  folder?: string;
  files?: JsonValue[];
  batch_files?: number;
  pause?: boolean;
  count: number;
}

interface Rpc {
  (request: unknown): Promise<Message> | AsyncIterable<Message>;
  pages(request: unknown): AsyncIterable<Message>;
}

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
let client: Client;
let watch: Watch;

function say(answer: unknown): void {
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}

function json(schema: DescMessage, message: Message): JsonValue {
  return toJson(schema, message, { useProtoFieldName: true });
}

async function listOf(schema: DescMessage, messages: AsyncIterable<Message>): Promise<JsonValue> {
  const list = [];
  for await (const message of messages) list.push(json(schema, message));
  return list;
}

/** A native value in the protocol's form. */
function shown(value: Value): unknown {
  if (value === null) return "null";
  if (typeof value === "boolean") return `boolean ${value}`;
  if (typeof value === "string") return `text ${value}`;
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return `integer ${value}`;
  if (typeof value === "number") return `real ${value}`;
  if (Array.isArray(value)) return value.map(shown);
  if (value instanceof Date) return `Date ${value.toISOString()}`;
  if (value instanceof TemporalText) return `TemporalText ${value}`;
  if (value instanceof CalendarDuration) {
    return `duration ${value.months} ${value.days} ${value.nanoseconds}`;
  }
  if (value instanceof GraphNote) {
    return { note: [value.id, value.source, value.path, value.title, value.type] };
  }
  if (value instanceof GraphRelationship) {
    const relationship = [value.fromId, value.type, value.toId];
    return { relationship, properties: shown(value.properties) };
  }
  if (value instanceof GraphPath) {
    return { notes: shown(value.notes), relationships: shown(value.relationships) };
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, shown(item)]));
}

function find(name: string): [DescMethod, Rpc] {
  const [service = "", rpc] = name.split("/");
  const described = (v1 as Record<string, unknown>)[service] as DescService | undefined;
  const method = described?.methods.find((each) => each.name === rpc);
  const key = service.charAt(0).toLowerCase() + service.slice(1, -"Service".length);
  const call = method && Reflect.get(client, key)[method.localName];
  if (!method || !call) throw new NotelithError("UNIMPLEMENTED", `there is no RPC ${name}`);
  return [method, call];
}

const operations = {
  connect(command: Command): unknown {
    const { address, source, actor, token, consistency } = command;
    const [ca, cert, key] = [command.ca_file, command.cert_file, command.key_file].map((file) =>
      file ? readFileSync(file) : undefined,
    );
    const tls = (ca ?? cert ?? key) && { ca, cert, key };
    client?.close();
    client = connect({
      address,
      source,
      actor,
      token,
      consistency,
      tls,
      timeoutMs: command.timeout_ms,
      gatherReads: !command.plain_reads,
    });
    return {};
  },

  async call({ method: name, request = {}, requests }: Command): Promise<unknown> {
    const [{ input, output }, rpc] = find(name);
    const answer = rpc(requests?.map((each) => fromJson(input, each)) ?? fromJson(input, request));
    return answer instanceof Promise ? json(output, await answer) : listOf(output, answer);
  },

  pages({ method: name, request = {} }: Command): unknown {
    const [{ input, output }, rpc] = find(name);
    return listOf(output, rpc.pages(fromJson(input, request)));
  },

  async execute({ request = {} }: Command): Promise<unknown> {
    const { statement, parameters, asOf, validAt, ...rest } = fromJson(
      v1.RunQueryRequestSchema,
      request,
    );
    const natives = Object.entries(parameters).map(([name, value]) => [name, toNative(value)]);
    const result = await client.execute(statement, Object.fromEntries(natives), {
      ...rest,
      asOf: asOf?.point.case === "time" ? timestampDate(asOf.point.value) : asOf?.point.value,
      validAt: validAt && timestampDate(validAt),
    });
    const last = result.rows.at(-1);
    return {
      ...result,
      rows: result.rows.map((row) => shown([...row])),
      last: last && Object.fromEntries(result.columns.map((name) => [name, shown(last.get(name))])),
      notices: result.notices.map((notice) => json(v1.QueryNoticeSchema, notice)),
      plan: result.plan.map((step) => json(v1.QueryPlanStepSchema, step)),
      revision: String(result.revision),
    };
  },

  async import({ folder, files = [], source, batch_files, pause }: Command): Promise<unknown> {
    const onProgress = async (progress: { files: number }) => {
      if (!pause) return;
      say({ progress: progress.files });
      await lines.next();
    };
    const options = { source, batchFiles: batch_files, onProgress };
    const messages = files.map((file) => fromJson(v1.FileSchema, file));
    const { created, updated, unchanged, revision, failed, sourceFolder, ...rest } =
      await (folder === undefined
        ? client.importFiles(messages, options)
        : client.importFolder(folder, options));
    const listed = failed.map((file) => json(v1.FailedFileSchema, file));
    const counts = { created, updated, unchanged };
    return {
      ...counts,
      revision: String(revision),
      failed: listed,
      source_folder: sourceFolder,
      new_dialect: rest.newDialect,
      suggested_dialect: rest.suggestedDialect,
    };
  },

  together: ({ commands }: Command): Promise<unknown> => Promise.all(commands.map(answer)),

  async watch({ request = {} }: Command): Promise<unknown> {
    watch?.close();
    watch = await client.watch(fromJson(v1.WatchRequestSchema, request));
    return {};
  },

  async changes({ count }: Command): Promise<unknown> {
    const changes = [];
    while (changes.length < count) changes.push(json(v1.ChangeSchema, (await watch.next()).value));
    return changes;
  },
};

async function answer(command: Command): Promise<unknown> {
  try {
    return { ok: await operations[command.op](command) };
  } catch (error) {
    if (!(error instanceof NotelithError)) throw error;
    const { name: type, code, reason, metadata } = error;
    const findings = error.findings.map((finding) => json(v1.FindingSchema, finding));
    return { error: { type, code, reason, metadata, findings } };
  }
}

async function main(): Promise<void> {
  for await (const line of lines) say(await answer(JSON.parse(line)));
  client?.close();
}

await main();
