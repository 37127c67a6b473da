/** Sends an import's batches, and sends the unanswered ones again after a break. */

import { BATCH_FILES, type Batch, batchesOf, type Entry } from "./batches.js";
import type { Connection, Stream } from "./connection.js";
import { errorOf, invalid } from "./errors.js";
import {
  Dialect,
  type FailedFile,
  type Finding,
  type ImportNotesResponse,
  type InspectFolderResponse,
  NoteService,
  type Warning,
} from "./gen/v1.js";
import { encodeRequest } from "./requests.js";
import { Backoff } from "./retry.js";
import type { Scope } from "./scope.js";

export interface ImportOptions {
  /** The default is the client's. */
  source?: string | undefined;
  /** Refuse each file that has a finding, instead of storing it and reporting the finding. */
  strict?: boolean | undefined;
  /** The most files in a batch, up to the default of 20,000. Each batch is one revision. */
  batchFiles?: number | undefined;
  /** Called after each batch is stored. The import waits for it, and ends if it throws. */
  onProgress?: ((progress: ImportProgress) => unknown) | undefined;
  /** Ends the import. The batches that were stored stay. */
  signal?: AbortSignal | undefined;
}

export interface ImportProgress {
  /** How many files have been stored, found unchanged or listed as failed. */
  files: number;
  revision: bigint;
}

export interface ImportResult extends ImportProgress {
  created: number;
  updated: number;
  /** It includes files that were stored just before a break, and so were sent twice. */
  unchanged: number;
  /** In order of path. */
  failed: FailedFile[];
  findings: Finding[];
  warnings: Warning[];
  /** How many of the notes written have each type that nothing declares. */
  unknownTypes: Map<string, number>;
  /** The source's folder, if another was imported, or else empty. A binding writes the notes there. */
  sourceFolder: string;
  /** The dialect that the source took from the folder, if it had no notes and no dialect. */
  newDialect: Dialect;
  /** The folder's dialect, if the source has notes and no dialect. It is told only once. */
  suggestedDialect: Dialect;
}

const METHOD = NoteService.method.importNotes;
const MOST_UNANSWERED = 4;

export async function runImport(
  connection: Connection,
  entries: AsyncIterable<readonly Entry[]>,
  { source, strict, batchFiles = BATCH_FILES, onProgress, signal }: ImportOptions,
  folder = "",
  inspected?: InspectFolderResponse,
): Promise<ImportResult> {
  if (!Number.isInteger(batchFiles) || batchFiles < 1) {
    throw invalid("batchFiles", `batchFiles must be a whole number above zero, not ${batchFiles}`);
  }
  const fields = { source, strict, folder, marks: inspected?.marks };
  const header = encodeRequest(METHOD.input, fields, connection.settings.source);
  const scope = connection.scope({ signal });
  const batches = batchesOf(within(scope, entries), header, Math.min(batchFiles, BATCH_FILES));
  const total: ImportResult = {
    files: 0,
    revision: 0n,
    created: 0,
    updated: 0,
    unchanged: 0,
    failed: [],
    findings: [],
    warnings: [...(inspected?.warnings ?? [])],
    unknownTypes: new Map(),
    sourceFolder: "",
    newDialect: Dialect.UNSPECIFIED,
    suggestedDialect: Dialect.UNSPECIFIED,
  };
  try {
    for await (const [batch, reply] of new Pipeline(connection, scope, batches).answers()) {
      add(total, batch, reply);
      await scope.race(onProgress?.({ files: total.files, revision: total.revision }));
    }
  } finally {
    scope.end();
  }
  total.failed.sort((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)));
  return total;
}

async function* within<T>(scope: Scope, items: AsyncIterable<T>): AsyncGenerator<T, void> {
  scope.throwIfEnded();
  for await (const item of items) {
    scope.throwIfEnded();
    yield item;
  }
}

/** Reads batches and answers side by side, so that neither waits for the other. */
class Pipeline {
  readonly #connection: Connection;
  readonly #scope: Scope;
  readonly #unanswered: Batch[] = [];
  /** Set once there are no more batches to read. */
  #read: { error?: unknown } | undefined;
  #stream: Stream | undefined;
  #onBatch = () => {};
  #onRoom = () => {};

  constructor(connection: Connection, scope: Scope, batches: AsyncIterable<Batch>) {
    this.#connection = connection;
    this.#scope = scope;
    void this.#feed(batches);
  }

  /** If reading the batches fails, those before the failure are answered first. */
  async *answers(): AsyncGenerator<[Batch, ImportNotesResponse], void> {
    const backoff = new Backoff(this.#scope);
    while (await this.#hasUnanswered()) {
      const stream = this.#stream ?? this.#open();
      let reply: ImportNotesResponse;
      try {
        const next = await stream.replies.next();
        if (next.done) throw errorOf("UNAVAILABLE", "the server ended the import early");
        reply = next.value as ImportNotesResponse;
      } catch (error) {
        this.#stream = undefined;
        await backoff.after(error);
        continue;
      }
      backoff.reset();
      const batch = this.#unanswered.shift() as Batch;
      this.#onRoom();
      yield [batch, reply];
    }
    // Every batch is stored, so how the stream ends changes nothing, but the server sees a clean end.
    this.#stream?.end();
    await this.#stream?.replies.next().catch(() => {});
    if (this.#read && "error" in this.#read) throw this.#read.error;
  }

  async #feed(batches: AsyncIterable<Batch>): Promise<void> {
    try {
      for await (const batch of batches) {
        this.#scope.throwIfEnded();
        this.#unanswered.push(batch);
        void this.#stream?.write(batch.request);
        this.#onBatch();
        if (this.#unanswered.length < MOST_UNANSWERED) continue;
        await this.#scope.race(new Promise<void>((resolve) => (this.#onRoom = resolve)));
      }
      this.#read = {};
    } catch (error) {
      this.#read = { error };
    }
    this.#onBatch();
  }

  async #hasUnanswered(): Promise<boolean> {
    if (this.#unanswered.length === 0 && !this.#read) {
      await this.#scope.race(new Promise<void>((resolve) => (this.#onBatch = resolve)));
    }
    return this.#unanswered.length > 0;
  }

  #open(): Stream {
    const stream = this.#connection.open(METHOD, this.#scope);
    for (const batch of this.#unanswered) void stream.write(batch.request);
    this.#stream = stream;
    return stream;
  }
}

function add(total: ImportResult, batch: Batch, reply: ImportNotesResponse): void {
  total.files += batch.files;
  total.revision = reply.revision;
  total.created += reply.created;
  total.updated += reply.updated;
  total.unchanged += reply.unchanged;
  if (reply.sourceFolder) total.sourceFolder = reply.sourceFolder;
  total.newDialect ||= reply.newDialect;
  total.suggestedDialect ||= reply.suggestedDialect;
  // A list may be too long to spread as arguments.
  for (const file of [...batch.failed, ...reply.failed]) total.failed.push(file);
  for (const finding of reply.findings) total.findings.push(finding);
  for (const warning of reply.warnings) total.warnings.push(warning);
  for (const [type, count] of Object.entries(reply.unknownTypes)) {
    total.unknownTypes.set(type, (total.unknownTypes.get(type) ?? 0) + count);
  }
}
