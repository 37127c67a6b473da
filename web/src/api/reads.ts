// The reads that several views share.

import { useQuery } from "@tanstack/preact-query";
import { Role } from "../gen/notelith/v1/access_service_pb";
import type { Finding } from "../gen/notelith/v1/finding_pb";
import { Dialect } from "../gen/notelith/v1/note_pb";
import { logseqSources } from "../parts/titles";
import { revision } from "../route";
import { reading, useRead } from "./cache";
import { api, unless } from "./client";
import { rows } from "./statements";

export const MOST_FINDINGS = 500;
const FOLDER_POLL_MS = 3000;

export type Counted = [name: string, count: number];

export function useStore() {
  return useRead(
    ["store"],
    async ({ signal }) => {
      const [status, { token }, { sources }] = await Promise.all([
        api.store.getStatus({}, { signal }),
        api.access.getCaller({}, { signal }),
        api.store.listSources({ pageSize: 10_000 }, { signal }),
      ]);
      const graphs = sources
        .filter((each) => each.dialect === Dialect.LOGSEQ)
        .map(({ name }) => name);
      if (graphs.join() !== logseqSources.peek().join()) logseqSources.value = graphs;
      return { status, token, sources: sources.filter((each) => !each.remote) };
    },
    { timeless: true },
  );
}

export function useHasWriteRole(): boolean {
  const store = useStore().data;
  return store !== undefined && (store.token?.role ?? Role.ADMIN) >= Role.WRITE;
}

/** Whether to offer changes: the token allows them, and the page shows the present. */
export function useMayWrite(): boolean {
  return useHasWriteRole() && !revision.value;
}

export function useHasMemory(): boolean {
  const read = useRead(
    ["memory"],
    async ({ source, signal }) =>
      !!(await unless(["NO_MEMORY_PACK"], api.memory.getVocabulary({ source }, { signal }))),
    { timeless: true },
  );
  return read.data ?? false;
}

/** The folder that the source is bound to, if it has one and the token may know of it. */
export function useFolder() {
  const read = reading(
    ["folder"],
    ({ source, signal }) => api.folders.listFolders({ source, omitCount: true }, { signal }),
    { timeless: true },
  );
  // What a sync reports is no revision, so nothing announces it.
  return useQuery({
    ...read,
    refetchInterval: ({ state }) => (state.data?.folders.length ? FOLDER_POLL_MS : false),
  }).data?.folders[0];
}

export function useTypes(options?: { timeless: boolean }) {
  return useRead(["types"], (scope) => rows<Counted>(scope, "CALL notes.labels()"), options);
}

export function useTags() {
  const statement = "CALL notes.tags() YIELD tag, count RETURN tag, count LIMIT 1000";
  return useRead(["tags"], (scope) => rows<Counted>(scope, statement));
}

export function useUnresolvedLinks(pageSize: number) {
  return useRead(
    ["unresolved", pageSize],
    ({ source, signal }) => api.graph.listUnresolvedLinks({ source, pageSize }, { signal }),
    { timeless: true },
  );
}

/** The first findings of a note, or of the whole source. */
export function useFindings(ref = "", enabled = true) {
  return useRead(
    ["findings", ref],
    async ({ source, signal }) => {
      const [findings, enough]: [Finding[], AbortController] = [[], new AbortController()];
      const options = { signal: AbortSignal.any([signal, enough.signal]) };
      for await (const reply of api.schemas.validateNotes({ source, ref }, options)) {
        findings.push(...reply.findings.slice(0, MOST_FINDINGS - findings.length));
        if (findings.length === MOST_FINDINGS) break;
      }
      enough.abort();
      return findings;
    },
    { timeless: true, enabled },
  );
}

export function useChanges(pageSize: number) {
  return useRead(
    ["changes", pageSize],
    ({ source, signal }) => api.history.listChanges({ sources: [source], pageSize }, { signal }),
    { timeless: true },
  );
}
