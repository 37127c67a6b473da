// The RPCs, over the Connect protocol, with the user's token.

import { Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { signal } from "@preact/signals";
import { ErrorInfoSchema } from "../gen/google/rpc/status_pb";
import { AccessService } from "../gen/notelith/v1/access_service_pb";
import { type Finding, FindingSchema } from "../gen/notelith/v1/finding_pb";
import { FolderService } from "../gen/notelith/v1/folder_service_pb";
import { GraphService } from "../gen/notelith/v1/graph_service_pb";
import { HistoryService } from "../gen/notelith/v1/history_service_pb";
import { MemoryService } from "../gen/notelith/v1/memory_service_pb";
import { NoteService } from "../gen/notelith/v1/note_service_pb";
import { PackService } from "../gen/notelith/v1/pack_service_pb";
import { QueryService } from "../gen/notelith/v1/query_service_pb";
import { SchemaService } from "../gen/notelith/v1/schema_service_pb";
import { SearchService } from "../gen/notelith/v1/search_service_pb";
import { StoreService } from "../gen/notelith/v1/store_service_pb";

const TOKEN_KEY = "notelith-token";

export const token = signal(
  sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY) ?? "",
);

/** Uses a token in this tab, or with `remember` in this browser. An empty one signs out. */
export function setToken(secret: string, remember = false): void {
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
  if (secret) (remember ? localStorage : sessionStorage).setItem(TOKEN_KEY, secret);
  token.value = secret;
}

const identify: Interceptor = (next) => (request) => {
  if (token.peek()) request.header.set("authorization", `Bearer ${token.peek()}`);
  request.header.set("notelith-actor", "explorer");
  return next(request);
};

const transport = createConnectTransport({
  baseUrl: new URL(".", location.href).href,
  useBinaryFormat: true,
  interceptors: [identify],
});

export const api = {
  access: createClient(AccessService, transport),
  folders: createClient(FolderService, transport),
  graph: createClient(GraphService, transport),
  history: createClient(HistoryService, transport),
  memory: createClient(MemoryService, transport),
  notes: createClient(NoteService, transport),
  packs: createClient(PackService, transport),
  queries: createClient(QueryService, transport),
  schemas: createClient(SchemaService, transport),
  search: createClient(SearchService, transport),
  store: createClient(StoreService, transport),
};

/** A failed call. `reason` is the server's, such as `NOTE_NOT_FOUND`, and empty if none answered. */
export interface Refusal {
  reason: string;
  message: string;
  metadata: Record<string, string>;
  findings: Finding[];
}

export function refusalOf(thrown: unknown): Refusal {
  const error = ConnectError.from(thrown);
  const [info] = error.findDetails(ErrorInfoSchema);
  const isLost = !info && (error.cause instanceof TypeError || error.code === Code.Unavailable);
  return {
    reason: info?.reason ?? "",
    message: isLost ? "The server cannot be reached." : error.rawMessage,
    metadata: info?.metadata ?? {},
    findings: error.findDetails(FindingSchema),
  };
}

/** Gives `undefined` in place of a refusal that has one of these reasons. */
export async function unless<T>(reasons: string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (reasons.includes(refusalOf(error).reason)) return undefined;
    throw error;
  }
}
