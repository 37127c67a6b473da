// Follows the store's changes, and has the page read again after each.

import { signal } from "@preact/signals";
import { cache, noticeRefusal, refresh } from "./cache";
import { api } from "./client";

const RETRY_MS = 1500;
const LEAST_PAUSE_MS = 200;

export const isConnected = signal(true);

const pause = (ms: number) => new Promise((done) => setTimeout(done, ms));

let isWanted = false;
let isRefreshing = false;

/** Refreshes at most half of the time, so that a busy store cannot make its readers its load. */
async function refreshSoon(): Promise<void> {
  isWanted = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isWanted) {
    isWanted = false;
    const began = performance.now();
    // A first read that is under way may have begun before the change, and is not restarted.
    const unanswered = cache.getQueryCache().findAll({ fetchStatus: "fetching" });
    await Promise.allSettled(unanswered.filter((q) => !q.meta?.once).map((q) => q.promise));
    await refresh();
    await pause(Math.max(LEAST_PAUSE_MS, performance.now() - began));
  }
  isRefreshing = false;
}

/** Watches the store until the returned function is called. `seen` is the revision on show. */
export function follow(seen: bigint): () => void {
  let watching = new AbortController();

  async function watch({ signal }: AbortController): Promise<void> {
    while (!signal.aborted) {
      try {
        for await (const reply of api.history.watch({}, { signal })) {
          if (reply.revision !== seen || !isConnected.peek()) void refreshSoon();
          seen = reply.revision;
          isConnected.value = true;
        }
      } catch (error) {
        if (signal.aborted) return;
        noticeRefusal(error);
      }
      isConnected.value = false;
      await pause(RETRY_MS);
    }
  }

  // A browser opens only six connections to a host, so hidden tabs must not each keep one.
  function restart(): void {
    watching.abort();
    watching = new AbortController();
    if (!document.hidden) void watch(watching);
  }

  document.addEventListener("visibilitychange", restart);
  restart();
  return () => {
    document.removeEventListener("visibilitychange", restart);
    watching.abort();
  };
}
