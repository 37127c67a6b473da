/** Which failures are tried again, and after how long. */

import type { DescMethod } from "@bufbuild/protobuf";
import { MethodOptions_IdempotencyLevel as Level } from "@bufbuild/protobuf/wkt";
import { NotelithError } from "./errors.js";
import type { Scope } from "./scope.js";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2_000;
const PATIENCE_MS = 30_000;

export function isSafeToRepeat(method: DescMethod): boolean {
  return method.idempotency !== Level.IDEMPOTENCY_UNKNOWN || "requestId" in method.input.field;
}

function isTransient(error: unknown): boolean {
  if (!(error instanceof NotelithError)) return false;
  return error.code === "UNAVAILABLE" || error.reason === "OVERLOADED";
}

/** Paces the attempts that follow failures in a row. */
export class Backoff {
  readonly #scope: Scope;
  readonly #patienceMs: number;
  #failures = 0;
  #giveUpAt = 0;

  constructor(scope: Scope, patienceMs = PATIENCE_MS) {
    this.#scope = scope;
    this.#patienceMs = patienceMs;
  }

  reset(): void {
    this.#failures = 0;
  }

  /** Pauses before another attempt, or throws the error if there is to be none. */
  async after(error: unknown): Promise<void> {
    if (!isTransient(error)) throw error;
    if (this.#failures === 0) this.#giveUpAt = Date.now() + this.#patienceMs;
    const longest = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
    const pause = longest * (0.5 + Math.random() / 2);
    // The last failure says more than a deadline that passes in a pause.
    if (Date.now() + pause >= Math.min(this.#giveUpAt, this.#scope.deadline)) throw error;
    await this.#scope.sleep(pause);
  }
}
