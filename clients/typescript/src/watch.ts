/** A stream of changes that outlives its connection. */

import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Connection } from "./connection.js";
import { errorOf } from "./errors.js";
import {
  type Change,
  HistoryService,
  type WatchRequestSchema,
  type WatchResponse,
} from "./gen/v1.js";
import { encodeRequest } from "./requests.js";
import { Backoff } from "./retry.js";
import type { Scope } from "./scope.js";

export type WatchInit = MessageInitShape<typeof WatchRequestSchema>;

/** Each change that passes the filters, whole, once and in order. Leaving a loop closes it. */
export interface Watch extends AsyncIterableIterator<Change> {
  /** Everything up to this has been given. Pass it as `afterRevision` to go on in another run. */
  readonly revision: bigint;
  /** Ends the iteration, even while it waits. */
  close(): void;
}

const METHOD = HistoryService.method.watch;
const CLOSED = Symbol("closed");

export async function openWatch(
  connection: Connection,
  request: WatchInit,
  signal: AbortSignal | undefined,
): Promise<Watch> {
  const scope = connection.scope({ signal });
  try {
    const backoff = new Backoff(scope);
    for (;;) {
      const replies = repliesTo(connection, request, scope);
      try {
        // The first checkpoint fixes what "from now" means, and lets a wrong request fail here.
        const checkpoint = await replies.next();
        return new OpenWatch(connection, { ...request }, scope, replies, checkpoint.value.revision);
      } catch (error) {
        await backoff.after(error);
      }
    }
  } catch (error) {
    scope.end();
    throw error;
  }
}

type Replies = AsyncGenerator<WatchResponse, never>;

async function* repliesTo(connection: Connection, request: WatchInit, scope: Scope): Replies {
  const bytes = encodeRequest(METHOD.input, request, connection.settings.source);
  const stream = connection.open(METHOD, scope);
  void stream.write(bytes);
  stream.end();
  yield* stream.replies as AsyncGenerator<WatchResponse, void>;
  throw errorOf("UNAVAILABLE", "the server ended the Watch");
}

class OpenWatch implements Watch {
  readonly #scope: Scope;
  readonly #changes: AsyncGenerator<Change, void>;
  #revision: bigint;

  constructor(
    connection: Connection,
    request: WatchInit,
    scope: Scope,
    replies: Replies,
    revision: bigint,
  ) {
    this.#scope = scope;
    this.#revision = revision;
    this.#changes = this.#follow(replies, () =>
      repliesTo(connection, { ...request, afterRevision: this.#revision }, scope),
    );
  }

  get revision(): bigint {
    return this.#revision;
  }

  next(): Promise<IteratorResult<Change>> {
    return this.#changes.next();
  }

  return(): Promise<IteratorResult<Change>> {
    this.close();
    return this.#changes.return();
  }

  close(): void {
    this.#scope.end(CLOSED);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async *#follow(first: Replies, reconnect: () => Replies): AsyncGenerator<Change, void> {
    const backoff = new Backoff(this.#scope, Infinity);
    try {
      for (let replies = first; ; replies = reconnect()) {
        // If the stream breaks within a change, all its parts are sent again.
        let whole: Change | undefined;
        try {
          for await (const { change, partial, revision } of replies) {
            backoff.reset();
            if (!whole) whole = change;
            else for (const version of change?.versions ?? []) whole.versions.push(version);
            if (partial) continue;
            if (revision > this.#revision) this.#revision = revision;
            if (whole) yield whole;
            whole = undefined;
          }
        } catch (error) {
          await backoff.after(error);
        }
      }
    } catch (error) {
      if (error !== CLOSED) throw error;
    } finally {
      this.close();
    }
  }
}
