// Reads, cached until the store changes, and the source and time that they are about.

import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import { signal } from "@preact/signals";
import { QueryCache, QueryClient, type UseQueryResult, useQuery } from "@tanstack/preact-query";
import { revision, source, validDay } from "../route";
import { refusalOf } from "./client";

/** Why the server wants a token, once it has said so. */
export const tokenWanted = signal("");

export function noticeRefusal(error: unknown): void {
  const { reason, message } = refusalOf(error);
  if (reason === "UNAUTHENTICATED") tokenWanted.value = message;
}

export const cache = new QueryClient({
  queryCache: new QueryCache({ onError: noticeRefusal }),
  defaultOptions: {
    // The server may well be on this machine, so being offline says nothing.
    queries: { staleTime: Infinity, retry: false, networkMode: "always", structuralSharing: false },
    mutations: { networkMode: "always", onError: noticeRefusal },
  },
});

/** A source at a time, in the form that requests take. */
export function moment(past = revision.value, day = validDay.value) {
  return {
    source: source.value,
    asOf: past ? { point: { case: "revision" as const, value: BigInt(past) } } : undefined,
    validAt: day ? timestampFromDate(new Date(day)) : undefined,
  };
}

/** What a read is given: the moment that it is about, and the options of its calls. */
export type Scope = ReturnType<typeof moment> & { signal: AbortSignal };

interface Options {
  enabled?: boolean;
  /** It is about the present, whatever time the page shows. */
  timeless?: boolean;
  /** It is not read again when the store changes. */
  once?: boolean;
}

/** Describes a read to the cache. `key` must hold all that `read` depends on but its scope. */
export function reading<T>(key: unknown[], read: (scope: Scope) => Promise<T>, options?: Options) {
  const times: [string, string] = options?.timeless ? ["", ""] : [revision.value, validDay.value];
  const when = moment(...times);
  return {
    queryKey: [source.value, key[0], key, times],
    queryFn: ({ signal }: { signal: AbortSignal }) => read({ ...when, signal }),
    enabled: options?.enabled ?? true,
    meta: { once: options?.once ?? false },
  };
}

export type Read<T> = UseQueryResult<T>;

/** Reads for a component. While it waits for another answer, the last one stays on show. */
export function useRead<T>(
  key: unknown[],
  read: (scope: Scope) => Promise<T>,
  options?: Options,
): Read<T> {
  return useQuery<T>({ ...reading(key, read, options), placeholderData: (last) => last as never });
}

/** Reads again whatever is on show. It ends when all of that has been answered. */
export function refresh(): Promise<void> {
  return cache.invalidateQueries({ predicate: (query) => !query.meta?.once });
}
