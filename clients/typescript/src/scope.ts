/** The life of one operation, across all its attempts. */

// Node warns of a leak at a signal's eleventh listener, so all the calls on a signal share one.
const listeners = new WeakMap<AbortSignal, Set<() => void>>();

function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const waiting = listeners.get(signal) ?? new Set();
  if (!listeners.has(signal)) {
    listeners.set(signal, waiting);
    const tellAll = () => {
      for (const each of waiting) each();
    };
    signal.addEventListener("abort", tellAll, { once: true });
  }
  waiting.add(listener);
  return () => waiting.delete(listener);
}

/** Whoever makes a scope must end it. That cancels whatever is still running within it. */
export class Scope {
  /** In the terms of `Date.now()`, or `Infinity`. */
  readonly deadline: number;
  readonly #cleanups = new Set<() => void>();
  #ended: { reason: unknown } | undefined;

  constructor(signals: readonly (AbortSignal | undefined)[], timeoutMs: number) {
    this.deadline = Date.now() + timeoutMs;
    for (const signal of signals) {
      if (signal?.aborted) this.end(signal.reason);
      else if (signal) this.onEnd(onAbort(signal, () => this.end(signal.reason)));
    }
  }

  end(reason?: unknown): void {
    if (this.#ended) return;
    this.#ended = { reason };
    for (const cleanup of this.#cleanups) cleanup();
    this.#cleanups.clear();
  }

  throwIfEnded(): void {
    if (this.#ended) throw this.#ended.reason;
  }

  /** Returns a function that withdraws the cleanup. */
  onEnd(cleanup: () => void): () => void {
    if (this.#ended) cleanup();
    else this.#cleanups.add(cleanup);
    return () => this.#cleanups.delete(cleanup);
  }

  /** Waits for work that cannot itself be cancelled, but not beyond the scope's end. */
  race<T>(work: T | PromiseLike<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const withdraw = this.onEnd(() => reject(this.#ended?.reason));
      Promise.resolve(work).then(resolve, reject).finally(withdraw);
    });
  }

  async sleep(ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    try {
      await this.race(new Promise((resolve) => (timer = setTimeout(resolve, ms))));
    } finally {
      clearTimeout(timer);
    }
  }
}
