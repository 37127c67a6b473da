/** A gRPC server on loopback whose answers each test scripts. */

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { TestContext } from "node:test";
import { promisify } from "node:util";
import {
  create,
  type DescMessage,
  type DescMethod,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
  toBinary,
} from "@bufbuild/protobuf";
import { anyPack } from "@bufbuild/protobuf/wkt";
import * as grpc from "@grpc/grpc-js";
import { type Client, type ConnectOptions, connect } from "notelith-client";
import { ErrorInfoSchema, StatusSchema } from "#private/gen/google/rpc/status_pb";

type Typed<I, O> = DescMethod & { input: I; output: O };
type Handler<I extends DescMessage, O extends DescMessage> = (
  requests: AsyncIterable<MessageShape<I>>,
  call: { attempt: number; headers: grpc.Metadata; cancelled: Promise<unknown> },
) => AsyncIterable<MessageInitShape<O>>;

export class Fake {
  readonly #server = new grpc.Server({ "grpc.max_receive_message_length": -1 });
  address = "";
  client!: Client;

  static async start(t: TestContext, options: ConnectOptions = {}): Promise<Fake> {
    const fake = new Fake();
    const bind = promisify(fake.#server.bindAsync.bind(fake.#server));
    fake.address = `127.0.0.1:${await bind("127.0.0.1:0", grpc.ServerCredentials.createInsecure())}`;
    fake.client = connect({ address: fake.address, token: "", ...options });
    t.after(() => {
      fake.client.close();
      fake.#server.forceShutdown();
    });
    return fake;
  }

  on<I extends DescMessage, O extends DescMessage>(method: Typed<I, O>, handler: Handler<I, O>) {
    let attempts = 0;
    const serve = async (call: grpc.ServerDuplexStream<MessageShape<I>, MessageInitShape<O>>) => {
      const requests = call.iterator({ destroyOnReturn: false });
      const cancelled = new Promise((resolve) => call.on("cancelled", resolve));
      const context = { attempt: ++attempts, headers: call.metadata, cancelled };
      try {
        for await (const reply of handler(requests, context)) call.write(reply);
        call.end();
      } catch (error) {
        call.emit("error", error);
      }
    };
    const encode = (reply: MessageInitShape<O>) =>
      Buffer.from(toBinary<O>(method.output, create<O>(method.output, reply)));
    const decode = (bytes: Buffer) => fromBinary<I>(method.input, bytes);
    this.#server.register(
      `/${method.parent.typeName}/${method.name}`,
      serve,
      encode,
      decode,
      "bidi",
    );
  }

  /** Answers each request with an empty reply, and returns the list that collects them. */
  record<I extends DescMessage>(method: Typed<I, DescMessage>): MessageShape<I>[] {
    const seen: MessageShape<I>[] = [];
    this.on<I, DescMessage>(method, async function* (requests) {
      for await (const request of requests) {
        seen.push(request);
        yield {};
      }
    });
    return seen;
  }
}

export function refusal(code: keyof typeof grpc.status, reason = "", domain = "notelith.dev") {
  const info = anyPack(ErrorInfoSchema, create(ErrorInfoSchema, { reason, domain }));
  const status = toBinary(StatusSchema, create(StatusSchema, { details: [info] }));
  const metadata = new grpc.Metadata();
  metadata.set("grpc-status-details-bin", Buffer.from(status));
  return { code: grpc.status[code], details: "STALE_ETAG: note not found", metadata };
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const list: T[] = [];
  for await (const item of items) list.push(item);
  return list;
}

export function latch(): { opened: Promise<void>; open: () => void } {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

export function folderWith(t: TestContext, files: Record<string, string | Uint8Array>): string {
  const root = mkdtempSync(join(tmpdir(), "notelith-"));
  t.after(() => rmSync(root, { recursive: true }));
  for (const [path, data] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), data);
  }
  return root;
}
