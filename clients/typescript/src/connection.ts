/** Single attempts at calls, on a ring of servers. The only user of gRPC's channels. */

import { type DescMethod, fromBinary, type Message } from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";
import { errorOf, invalid, messageOf, type NotelithError } from "./errors.js";
import { Gatherer } from "./gatherer.js";
import { ReadService } from "./gen/v1.js";
import { type CallOptions, checkTimeout, type Settings, type TlsOptions } from "./options.js";
import { Scope } from "./scope.js";
import { fromStatus } from "./status.js";

const CHANNEL_OPTIONS: grpc.ChannelOptions = {
  "grpc.max_send_message_length": 64 << 20,
  "grpc.max_receive_message_length": -1,
  "grpc.keepalive_time_ms": 30_000,
  // gRPC's own pauses grow to two minutes, and every call fails at once while one lasts.
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 1_000,
  "grpc.use_local_subchannel_pool": 1,
  "grpc.service_config_disable_resolution": 1,
  "grpc.enable_channelz": 0,
  "grpc-node.flow_control_window": 4 << 20,
};

/** A stream that has begun. Its `replies` must be read, and it lasts no longer than its scope. */
export interface Stream {
  readonly replies: AsyncGenerator<Message, void>;
  /** Settles once the request has been handed to the network. */
  write(request: Uint8Array): Promise<void>;
  end(): void;
}

interface Server {
  readonly address: string;
  readonly client: grpc.Client;
  readonly reads: Gatherer;
}

export class Connection {
  readonly settings: Settings;
  revision = 0n;
  readonly #servers: Server[];
  readonly #closing = new AbortController();
  #turn = 0;

  constructor(settings: Settings) {
    this.settings = settings;
    const credentials = credentialsOf(settings.tls);
    this.#servers = settings.addresses.map(({ text, isLoopback }) => {
      // A proxy would carry a token that was meant for loopback off the machine.
      const options = { ...CHANNEL_OPTIONS, "grpc.enable_http_proxy": isLoopback ? 0 : 1 };
      const client = new grpc.Client(`dns:${text}`, credentials, options);
      const path = pathOf(ReadService.method.readStream);
      const open = () => client.makeBidiStreamRequest(path, asBuffer, asBuffer, this.#headers());
      return { address: text, client, reads: new Gatherer(open, () => this.#consistency()) };
    });
  }

  scope({ signal, timeoutMs = Infinity }: CallOptions): Scope {
    return new Scope([signal, this.#closing.signal], checkTimeout(timeoutMs));
  }

  advanceTo(revision: unknown): void {
    if (typeof revision === "bigint" && revision > this.revision) this.revision = revision;
  }

  close(): void {
    this.#closing.abort(errorOf("CANCELLED", "the client is closed"));
    for (const { client, reads } of this.#servers) {
      reads.close();
      client.close();
    }
  }

  async unary(method: DescMethod, request: Uint8Array, scope: Scope): Promise<Message> {
    scope.throwIfEnded();
    const server = this.#server();
    const gathered = this.settings.gatherReads && server.reads.read(method, request, scope);
    if (gathered) {
      const outcome = await gathered;
      scope.throwIfEnded();
      if (outcome instanceof Uint8Array) return this.#decode(method, outcome);
      if (outcome) throw this.#failure(server, outcome);
    }
    const answered = new Promise<Buffer>((resolve, reject) => {
      const call = server.client.makeUnaryRequest(
        pathOf(method),
        asBuffer,
        asBuffer,
        request,
        this.#headers(),
        { deadline: scope.deadline },
        (error, reply) => (reply ? resolve(reply) : reject(error)),
      );
      const withdraw = scope.onEnd(() => call.cancel());
      call.on("status", withdraw);
    });
    const reply = await answered.catch((error: grpc.ServiceError) => {
      scope.throwIfEnded();
      throw this.#failure(server, error);
    });
    return this.#decode(method, reply);
  }

  /** Every kind of stream looks the same on the wire. */
  open(method: DescMethod, scope: Scope): Stream {
    scope.throwIfEnded();
    const server = this.#server();
    const call = server.client.makeBidiStreamRequest(
      pathOf(method),
      asBuffer,
      asBuffer,
      this.#headers(),
      { deadline: scope.deadline },
    );
    const withdraw = scope.onEnd(() => call.cancel());
    // The status reports a failure in its place, after the replies that came before it.
    call.on("error", () => {});
    const status = new Promise<grpc.StatusObject>((resolve) => call.on("status", resolve));
    void status.then(withdraw);
    return {
      replies: this.#replies(method, server, call, status, scope),
      write: (request) => new Promise((resolve) => call.write(request, () => resolve())),
      end: () => call.end(),
    };
  }

  async *#replies(
    method: DescMethod,
    server: Server,
    call: AsyncIterable<Buffer>,
    status: Promise<grpc.StatusObject>,
    scope: Scope,
  ): AsyncGenerator<Message, void> {
    try {
      for await (const reply of call) {
        scope.throwIfEnded();
        yield this.#decode(method, reply);
      }
    } catch (error) {
      if (!(error instanceof Error && "details" in error)) throw error;
    }
    const outcome = await scope.race(status);
    if (outcome.code !== grpc.status.OK) throw this.#failure(server, outcome);
  }

  #server(): Server {
    return this.#servers[this.#turn % this.#servers.length] as Server;
  }

  #headers(): grpc.Metadata {
    const headers = new grpc.Metadata();
    for (const [name, value] of Object.entries(this.settings.headers)) headers.set(name, value);
    headers.set("notelith-consistency", this.#consistency());
    return headers;
  }

  #consistency(): string {
    return this.settings.consistency ?? String(this.revision);
  }

  #decode(method: DescMethod, bytes: Uint8Array): Message {
    const reply = fromBinary(method.output, bytes);
    if ("revision" in reply) this.advanceTo(reply.revision);
    return reply;
  }

  #failure(server: Server, status: grpc.StatusObject): NotelithError {
    const error = fromStatus(status, server.address);
    // Calls that fail together on one server move the ring by one place.
    if (error.code === "UNAVAILABLE" && server === this.#server()) this.#turn += 1;
    return error;
  }
}

function pathOf(method: DescMethod): string {
  return `/${method.parent.typeName}/${method.name}`;
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function credentialsOf(tls: TlsOptions | undefined): grpc.ChannelCredentials {
  if (!tls) return grpc.credentials.createInsecure();
  const pem = (name: keyof TlsOptions) => {
    const given = tls[name];
    if (given === undefined) return null;
    const bytes = Buffer.from(given);
    // Node takes anything else for an empty list of authorities, and then trusts no server.
    if (bytes.includes("-----BEGIN ")) return bytes;
    throw invalid(`tls.${name}`, `tls.${name} must be the content of a PEM file`);
  };
  const [ca, key, cert] = [pem("ca"), pem("key"), pem("cert")];
  try {
    return grpc.credentials.createSsl(ca, key, cert);
  } catch (cause) {
    throw invalid("tls", `tls cannot be used: ${messageOf(cause)}`, cause);
  }
}
