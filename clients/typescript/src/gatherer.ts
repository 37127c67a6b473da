/** Small reads, sent together on one `ReadStream`, at a fraction of the cost of a call for each. */

import { create, type DescMethod, fromBinary, toBinary } from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";
import { StatusSchema } from "./gen/google/rpc/status_pb.js";
import * as v1 from "./gen/v1.js";
import type { Scope } from "./scope.js";

const SMALL_READS = new Set<DescMethod>([
  v1.NoteService.method.getNote,
  v1.GraphService.method.traverse,
  v1.GraphService.method.findPath,
  v1.GraphService.method.queryNotes,
  v1.MemoryService.method.listFacts,
  v1.HistoryService.method.listVersions,
]);
const BATCH_READS = 1_000;
const BATCH_BYTES = 64 << 10;
/** A larger request is a plain call. */
const SMALL_BYTES = 16 << 10;
/** An open stream keeps the process alive, so an idle one closes soon. */
const IDLE_MS = 100;
/** For how long reads are plain calls once a server has refused the stream, or has not known it. */
const REFUSED_MS = 1_000;
const UNKNOWN_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

type Call = grpc.ClientDuplexStream<Uint8Array, Buffer>;

/** A reply, a failure, or `undefined` if the read must be a plain call instead. */
export type Outcome = Uint8Array | grpc.StatusObject | undefined;

interface Read {
  readonly method: string;
  readonly request: Uint8Array;
  readonly deadline: number;
  readonly settle: (outcome: Outcome) => void;
}

/** Gathers the small reads for one server, on a stream that is open while there are any. */
export class Gatherer {
  readonly #open: () => Call;
  readonly #consistency: () => string;
  #stream: ReadStream | undefined;
  #lastRead = -Infinity;

  constructor(open: () => Call, consistency: () => string) {
    this.#open = open;
    this.#consistency = consistency;
  }

  /** Makes one attempt at a read. If its scope ends first, the outcome is `undefined`. */
  read(method: DescMethod, request: Uint8Array, scope: Scope): Promise<Outcome> | undefined {
    if (!SMALL_READS.has(method) || request.length > SMALL_BYTES) return undefined;
    const [now, last] = [performance.now(), this.#lastRead];
    this.#lastRead = now;
    if (!this.#stream?.isOpen) {
      // A lone read would only pay for opening the stream.
      if (now - last > IDLE_MS || now < (this.#stream?.plainUntil ?? 0)) return undefined;
      this.#stream = new ReadStream(this.#open(), this.#consistency);
    }
    return this.#stream.add(method.name, request, scope);
  }

  close(): void {
    this.#stream?.cancel();
  }
}

/** One `ReadStream` call. It sends what each turn of the event loop has queued. */
class ReadStream {
  isOpen = true;
  plainUntil = 0;
  readonly #call: Call;
  readonly #consistency: () => string;
  readonly #unsent = new Map<bigint, Read>();
  readonly #sent = new Map<bigint, Read>();
  readonly #idle: NodeJS.Timeout;
  #cancelled: bigint[] = [];
  #lastId = 0n;
  #isDue = false;

  constructor(call: Call, consistency: () => string) {
    this.#call = call;
    this.#consistency = consistency;
    this.#idle = setTimeout(() => this.#retire(), IDLE_MS);
    call.on("data", (bytes: Buffer) => this.#deliver(bytes));
    // The status reports a failure in its place.
    call.on("error", () => {});
    call.on("status", (status) => this.#end(status));
  }

  add(method: string, request: Uint8Array, scope: Scope): Promise<Outcome> {
    const { deadline } = scope;
    const id = ++this.#lastId;
    return new Promise((resolve) => {
      const leave = (outcome: Outcome) => {
        this.#unsent.delete(id);
        if (this.#sent.delete(id)) this.#cancelled.push(id);
        this.#sendSoon();
        settle(outcome);
      };
      const late = () => leave(failure(grpc.status.DEADLINE_EXCEEDED, "Deadline exceeded"));
      const wait = deadline - Date.now();
      const timer = wait < LONGEST_TIMER_MS ? setTimeout(late, Math.max(wait, 0)) : undefined;
      const withdraw = scope.onEnd(() => leave(undefined));
      const settle = (outcome: Outcome) => {
        clearTimeout(timer);
        withdraw();
        resolve(outcome);
      };
      this.#unsent.set(id, { method, request, deadline, settle });
      this.#sendSoon();
    });
  }

  cancel(): void {
    this.isOpen = false;
    clearTimeout(this.#idle);
    this.#call.cancel();
  }

  #sendSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    setImmediate(() => {
      this.#isDue = false;
      while (this.isOpen && this.#unsent.size + this.#cancelled.length > 0) this.#send();
    });
  }

  #send(): void {
    // The client's revision only grows, so its present one serves every read that is queued.
    const batch = create(v1.ReadStreamRequestSchema, {
      consistency: this.#consistency(),
      cancelledIds: this.#cancelled,
    });
    this.#cancelled = [];
    let size = 0;
    for (const [id, read] of this.#unsent) {
      const { method, request } = read;
      size += request.length;
      if (size > BATCH_BYTES || batch.reads.length === BATCH_READS) break;
      const wait = Math.ceil(read.deadline - Date.now());
      const timeoutMs = wait < LONGEST_TIMER_MS ? Math.max(wait, 1) : 0;
      batch.reads.push(create(v1.ReadSchema, { id, method, request, timeoutMs }));
      this.#unsent.delete(id);
      this.#sent.set(id, read);
    }
    this.#call.write(toBinary(v1.ReadStreamRequestSchema, batch));
    this.#idle.refresh();
  }

  #deliver(bytes: Buffer): void {
    try {
      for (const { id, outcome } of fromBinary(v1.ReadStreamResponseSchema, bytes).results) {
        const result = outcome.case === "status" ? statusOf(outcome.value) : outcome.value;
        this.#sent.get(id)?.settle(result);
        this.#sent.delete(id);
      }
    } catch {
      // Thrown from a listener, it would end the process. Plain calls will each get an error.
      this.cancel();
    }
  }

  #retire(): void {
    if (this.#sent.size + this.#unsent.size > 0) {
      this.#idle.refresh();
      return;
    }
    this.isOpen = false;
    // Every read has its result, so there is no need to wait for a server that may be stuck.
    this.#call.cancel();
  }

  /** A break is each unanswered read's failure. After any other ending they become plain calls. */
  #end(status: grpc.StatusObject): void {
    const isBreak = status.code === grpc.status.UNAVAILABLE;
    if (this.isOpen && !isBreak) {
      const pause = status.code === grpc.status.UNIMPLEMENTED ? UNKNOWN_MS : REFUSED_MS;
      this.plainUntil = performance.now() + pause;
    }
    this.isOpen = false;
    clearTimeout(this.#idle);
    for (const read of [...this.#sent.values(), ...this.#unsent.values()]) {
      read.settle(isBreak ? status : undefined);
    }
  }
}

function failure(code: grpc.status, details: string): grpc.StatusObject {
  return { code, details, metadata: new grpc.Metadata() };
}

/** A read's failure, in the form of a failed call's. */
function statusOf(bytes: Uint8Array): grpc.StatusObject {
  const { code, message } = fromBinary(StatusSchema, bytes);
  const status = failure(code, message);
  status.metadata.set("grpc-status-details-bin", Buffer.from(bytes));
  return status;
}
