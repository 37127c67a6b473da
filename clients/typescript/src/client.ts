/** The client: every service, and the few calls that need more than one RPC's worth of care. */

import { entriesOf, type NoteFile } from "./batches.js";
import { Connection } from "./connection.js";
import { bodyOf } from "./edits.js";
import { invalid } from "./errors.js";
import { readFolder, rootOf } from "./folder.js";
import type { WriteNoteRequest, WriteNoteResponse } from "./gen/v1.js";
import { type Helpers, helpersOn } from "./helpers.js";
import { type ImportOptions, type ImportResult, runImport } from "./importing.js";
import { type CallOptions, type ConnectOptions, settingsOf } from "./options.js";
import { type Services, servicesOn } from "./services.js";
import { inspectFolder, patternsOf } from "./settings.js";
import {
  type QueryOptions,
  type QueryParameters,
  type QueryResult,
  runStatement,
} from "./statements.js";
import { openWatch, type Watch, type WatchInit } from "./watch.js";

export type WriteOptions = CallOptions & {
  [Key in Exclude<keyof WriteNoteRequest, "path" | "body" | `$${string}`>]?:
    | WriteNoteRequest[Key]
    | undefined;
};

export interface Client extends Omit<Services, "context">, Helpers {
  // These are the Python SDK's names for the same services.
  readonly folders: Services["folder"];
  readonly notes: Services["note"];
  readonly packs: Services["pack"];
  readonly queries: Services["query"];
  readonly schemas: Services["schema"];
  readonly searches: Services["search"];
  /** The highest revision in any reply so far. By default, reads see at least this much. */
  readonly revision: bigint;
  /** Takes on another client's `revision`, to read its writes on any node. */
  advanceTo(revision: bigint): void;
  /** Creates a note, or replaces its bytes: `note.writeNote` for text or bytes. */
  write(
    path: string,
    data: string | Uint8Array,
    options?: WriteOptions,
  ): Promise<WriteNoteResponse>;
  /** Runs a statement, such as `MATCH (b:book) WHERE b.rating > $least RETURN b.title`. */
  execute(
    statement: string,
    parameters?: QueryParameters,
    options?: QueryOptions,
  ): Promise<QueryResult>;
  /** Imports the notes under a folder. A bad file is listed in `failed`, and the rest go in. */
  importFolder(folder: string | URL, options?: ImportOptions): Promise<ImportResult>;
  /** Imports files as they come. If the iterator throws, what it gave is stored first. */
  importFiles(
    files: Iterable<NoteFile> | AsyncIterable<NoteFile>,
    options?: ImportOptions,
  ): Promise<ImportResult>;
  /** Resolves once the Watch is open. From then on it reconnects for as long as it takes. */
  watch(request?: WatchInit, options?: Pick<CallOptions, "signal">): Promise<Watch>;
  /** Ends the connections. Calls, imports and watches reject with the code `CANCELLED`. */
  close(): void;
}

/** Makes a client, which reaches the server at its first call. A string is the address. */
export function connect(options: string | ConnectOptions = {}): Client {
  const settings = settingsOf(typeof options === "string" ? { address: options } : options);
  const connection = new Connection(settings);
  const services = servicesOn(connection);
  return {
    ...services,
    ...helpersOn(services),
    folders: services.folder,
    notes: services.note,
    packs: services.pack,
    queries: services.query,
    schemas: services.schema,
    searches: services.search,
    get revision() {
      return connection.revision;
    },
    advanceTo(revision) {
      if (typeof revision !== "bigint") throw invalid("revision", "a revision must be a bigint");
      connection.advanceTo(revision);
    },
    write(path, data, { signal, timeoutMs, ...fields } = {}) {
      return services.note.writeNote(
        { ...fields, path, body: bodyOf(data) },
        { signal, timeoutMs },
      );
    },
    execute: (statement, parameters = {}, options = {}) =>
      runStatement(services, settings.source, statement, parameters, options),
    async importFolder(folder, options = {}) {
      const root = rootOf(folder);
      const inspected = await inspectFolder(services, root, options);
      const entries = readFolder(folder, root, patternsOf(inspected), inspected.failed);
      return runImport(connection, entries, options, root, inspected);
    },
    importFiles: (files, options = {}) => runImport(connection, entriesOf(files), options),
    watch: (request = {}, { signal } = {}) => openWatch(connection, request, signal),
    close: () => connection.close(),
  };
}
