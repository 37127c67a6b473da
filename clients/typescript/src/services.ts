/** A function for each RPC, made from its descriptor. */

import type {
  DescMessage,
  DescMethod,
  DescService,
  Message,
  MessageInitShape,
  MessageShape,
} from "@bufbuild/protobuf";
import type { Connection } from "./connection.js";
import { errorOf } from "./errors.js";
import * as v1 from "./gen/v1.js";
import type { CallOptions } from "./options.js";
import { encodeRequest, type Fields } from "./requests.js";
import { Backoff, isSafeToRepeat } from "./retry.js";

type Many<T> = Iterable<T> | AsyncIterable<T>;
type Replies<T> = AsyncGenerator<T, void>;

interface Kinds<Request, Reply> {
  unary: ((request?: Request, options?: CallOptions) => Promise<Reply>) &
    (Reply extends { nextPageToken: string } ? Paged<Request, Reply> : unknown);
  server_streaming: (request?: Request, options?: CallOptions) => Replies<Reply>;
  client_streaming: (requests: Many<Request>, options?: CallOptions) => Promise<Reply>;
  bidi_streaming: (requests: Many<Request>, options?: CallOptions) => Replies<Reply>;
}

interface Paged<Request, Reply> {
  /** Gives each page's reply, and asks for the next only when it is wanted. */
  pages(request?: Request, options?: CallOptions): Replies<Reply>;
}

type Rpcs<Methods> = {
  readonly [Name in keyof Methods]: Methods[Name] extends {
    methodKind: infer Kind extends DescMethod["methodKind"];
    input: infer Input extends DescMessage;
    output: infer Output extends DescMessage;
  }
    ? Kinds<MessageInitShape<Input>, MessageShape<Output>>[Kind]
    : never;
};

/** The RPCs of one service, such as `Service<typeof NoteService>`. */
export type Service<Desc extends DescService> = Rpcs<Desc["method"]>;

type V1 = typeof v1;

/** `NoteService` is `note`, `GraphService` is `graph`, and so on. */
export type Services = {
  readonly [Name in keyof V1 as Name extends `${infer Stem}Service`
    ? Uncapitalize<Stem>
    : never]: V1[Name] extends DescService ? Service<V1[Name]> : never;
};

export function servicesOn(connection: Connection): Services {
  const services: Fields = {};
  for (const each of Object.values<object>(v1)) {
    if (!("kind" in each) || each.kind !== "service") continue;
    const { name, methods } = each as DescService;
    const key = name.charAt(0).toLowerCase() + name.slice(1, -"Service".length);
    services[key] = Object.fromEntries(methods.map((it) => [it.localName, bind(connection, it)]));
  }
  return services as Services;
}

function bind(connection: Connection, method: DescMethod): unknown {
  switch (method.methodKind) {
    case "unary": {
      const call = (request: Fields = {}, options: CallOptions = {}) =>
        unary(connection, method, request, options);
      if (!("nextPageToken" in method.output.field)) return call;
      const pages = (request: Fields = {}, options: CallOptions = {}) =>
        pagesOf(connection, method, request, options);
      return Object.assign(call, { pages });
    }
    case "server_streaming":
      return (request: Fields = {}, options: CallOptions = {}) =>
        serverStream(connection, method, request, options);
    case "bidi_streaming":
      return (requests: Many<Fields>, options: CallOptions = {}) =>
        twoWayStream(connection, method, requests, options);
    case "client_streaming":
      return (requests: Many<Fields>, options: CallOptions = {}) =>
        onlyReply(twoWayStream(connection, method, requests, options));
  }
}

async function unary(
  connection: Connection,
  method: DescMethod,
  request: Fields,
  { signal, timeoutMs = connection.settings.timeoutMs }: CallOptions,
): Promise<Message> {
  const bytes = encodeRequest(method.input, request, connection.settings.source);
  const scope = connection.scope({ signal, timeoutMs });
  const backoff = new Backoff(scope);
  try {
    for (;;) {
      try {
        return await connection.unary(method, bytes, scope);
      } catch (error) {
        if (!isSafeToRepeat(method)) throw error;
        await backoff.after(error);
      }
    }
  } finally {
    scope.end();
  }
}

async function* pagesOf(
  connection: Connection,
  method: DescMethod,
  request: Fields,
  options: CallOptions,
): Replies<Message> {
  let { pageToken } = request;
  do {
    const page: Message & Fields = await unary(
      connection,
      method,
      { ...request, pageToken },
      options,
    );
    pageToken = page.nextPageToken;
    yield page;
  } while (pageToken);
}

/** Once a reply has been given, only its `resume_token` lets the stream go on without repeats. */
async function* serverStream(
  connection: Connection,
  method: DescMethod,
  request: Fields,
  options: CallOptions,
): Replies<Message> {
  const { source } = connection.settings;
  const first = encodeRequest(method.input, request, source);
  const scope = connection.scope(options);
  const backoff = new Backoff(scope);
  let last: (Message & Fields) | undefined;
  try {
    for (;;) {
      const resumed = last && { ...request, resumeToken: last.resumeToken };
      const stream = connection.open(method, scope);
      void stream.write(resumed ? encodeRequest(method.input, resumed, source) : first);
      stream.end();
      try {
        for await (last of stream.replies) {
          backoff.reset();
          yield last;
        }
        return;
      } catch (error) {
        if (!isSafeToRepeat(method) || (last && !last.resumeToken)) throw error;
        await backoff.after(error);
      }
    }
  } finally {
    scope.end();
  }
}

/** It is never retried, since the caller's requests can be read only once. */
async function* twoWayStream(
  connection: Connection,
  method: DescMethod,
  requests: Many<Fields>,
  options: CallOptions,
): Replies<Message> {
  const scope = connection.scope(options);
  try {
    const stream = connection.open(method, scope);
    const send = async () => {
      for await (const request of requests) {
        scope.throwIfEnded();
        const bytes = encodeRequest(method.input, request, connection.settings.source);
        await scope.race(stream.write(bytes));
      }
      stream.end();
    };
    send().catch((error) => scope.end(error));
    yield* stream.replies;
  } finally {
    scope.end();
  }
}

async function onlyReply(replies: Replies<Message>): Promise<Message> {
  let only: Message | undefined;
  for await (const reply of replies) only = reply;
  if (!only) throw errorOf("INTERNAL", "the server ended the call without a reply");
  return only;
}
