import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import type { DescService } from "@bufbuild/protobuf";
import { InvalidArgument, NotelithError, ResourceExhausted, Unavailable } from "notelith-client";
import * as v1 from "notelith-client/v1";
import { errorOf } from "#private/errors";
import { Backoff } from "#private/retry";
import { Scope } from "#private/scope";
import { collect, Fake, latch, refusal } from "./support.js";

const { getNote, writeNote, batchWrite, exportNotes } = v1.NoteService.method;
const { ingestStream } = v1.MemoryService.method;

test("every RPC in proto/ is reachable, and each that has pages can be iterated", async (t) => {
  const fake = await Fake.start(t);
  const protos = readdirSync("../../proto/notelith/v1").map((name) =>
    readFileSync(`../../proto/notelith/v1/${name}`, "utf8"),
  );
  const declared = [...protos.join("").matchAll(/^service (\w+)/gm)];
  assert.ok(declared.length > 0);
  for (const [, name = ""] of declared) {
    const key = name.replace(/Service$/, "").replace(/^./, (first) => first.toLowerCase());
    for (const method of (Reflect.get(v1, name) as DescService).methods) {
      const seen = fake.record(method);
      const rpc = Reflect.get(fake.client, key)[method.localName];
      const answer = rpc(/^(client|bidi)/.test(method.methodKind) ? [{}] : {});
      const [reply] = answer instanceof Promise ? [await answer] : await collect<never>(answer);
      assert.equal(reply.$typeName, method.output.typeName);
      assert.equal(seen.length, 1, method.name);
      assert.equal("pages" in rpc, "pageToken" in method.input.field, method.name);
    }
  }
});

test("defaults reach nested requests, and not the caller's objects", async (t) => {
  const fake = await Fake.start(t, { source: "work" });
  const [batches, events] = [fake.record(batchWrite), fake.record(ingestStream)];
  const operations = ["", "own"].map((source) => ({
    kind: { case: "write", value: Object.freeze({ source }) } as const,
  }));
  await fake.client.note.batchWrite(Object.freeze({ operations }));
  await collect(fake.client.memory.ingestStream([{ batch: {} }]));
  const sent = batches[0]?.operations.map(({ kind }) => [
    kind.value?.source,
    kind.value?.requestId,
  ]);
  assert.deepEqual(sent, [
    ["work", ""],
    ["own", ""],
  ]);
  assert.match(batches[0]?.requestId ?? "", /^[\da-f-]{36}$/);
  assert.equal(events[0]?.batch?.source, "work");
});

test("a request that protobuf would change in silence is refused, with its place", async (t) => {
  const fake = await Fake.start(t);
  const { client } = fake;
  const seen = fake.record(writeNote);
  const cases: [() => Promise<unknown>, RegExp][] = [
    [() => client.write("a.md", "", { eTag: "1" } as never), /no field "eTag"/],
    [() => client.write("a.md", undefined as never), /WriteNoteRequest\.data must be a Uint8Array/],
    [() => client.write({} as never, ""), /WriteNoteRequest\.path must be a string/],
    [() => client.write("a.md", "\ud800"), /WriteNoteRequest\.content is not valid Unicode/],
    [() => client.note.writeNote({ body: "text" } as never), /body must be \{ case, value \}/],
    [() => client.note.getNote("Ada" as never), /GetNoteRequest must be an object/],
    [() => client.graph.queryNotes({ filter: { types: "a" } } as never), /types must be an array/],
    [() => client.graph.traverse({ validAt: new Date() } as never), /timestampFromDate/],
    [() => client.graph.traverse({ direction: "out" } as never), /direction must be .* Direction/],
    [() => client.graph.traverse({ depth: 1.5 }), /depth/],
    [() => client.note.getNote({}, { timeoutMs: Number.NaN }), /timeoutMs/],
  ];
  for (const [call, message] of cases)
    await assert.rejects(call, { name: "InvalidArgument", message });
  assert.equal(seen.length, 0);
});

test("an error's class comes from the reason, else the code", async (t) => {
  const fake = await Fake.start(t);
  const cases = [
    [refusal("NOT_FOUND", "SOURCE_NOT_FOUND"), "SourceNotFound"],
    [refusal("NOT_FOUND", "A_NEWER_REASON"), "NotFound"],
    [refusal("ABORTED", "STALE_ETAG", "another.test"), "Aborted"],
    [refusal("INTERNAL", "INTERNAL"), "NotelithError"],
  ] as const;
  fake.on(getNote, (_, { attempt }) => {
    throw cases[attempt - 1]?.[0];
  });
  for (const [, name] of cases) await assert.rejects(fake.client.note.getNote(), { name });
});

test("headers carry the token, the actor and the highest revision", async (t) => {
  const fake = await Fake.start(t, { token: "secret\n", actor: "Tomás R" });
  const seen: unknown[] = [];
  fake.on(getNote, async function* (_, { headers }) {
    seen.push(
      ["authorization", "notelith-actor", "notelith-consistency"].flatMap((name) =>
        headers.get(name),
      ),
    );
    yield { revision: 2n ** 63n + 1n };
  });
  await fake.client.note.getNote();
  fake.client.advanceTo(5n);
  assert.throws(() => fake.client.advanceTo(1 as never), InvalidArgument);
  await fake.client.note.getNote();
  fake.client.advanceTo(2n ** 63n + 2n);
  await fake.client.note.getNote();
  const revisions = ["0", "9223372036854775809", "9223372036854775810"];
  assert.deepEqual(
    seen,
    revisions.map((each) => ["Bearer secret", "Tom%C3%A1s%20R", each]),
  );
});

test("pauses grow, and end after 30 seconds in a row", async (t) => {
  let now = 0;
  const pauses: number[] = [];
  t.mock.method(Date, "now", () => now);
  const scope = new Scope([], Infinity);
  t.mock.method(scope, "sleep", async (ms: number) => {
    pauses.push(ms);
    now += ms;
  });
  const backoff = new Backoff(scope);
  for (const round of [1, 2]) {
    const [start, first] = [now, pauses.length];
    await assert.rejects(async () => {
      for (;;) await backoff.after(errorOf("UNAVAILABLE", "down"));
    }, Unavailable);
    assert.ok(now - start > 28_000 && now - start < 30_000, `round ${round}`);
    assert.ok((pauses[first] ?? 0) <= 50 && (pauses.at(-1) ?? 0) >= 1_000);
    backoff.reset();
  }
});

test("a page is fetched only when it is wanted", async (t) => {
  const fake = await Fake.start(t);
  const tokens: string[] = [];
  fake.on(v1.GraphService.method.queryNotes, async function* (requests) {
    for await (const { pageToken } of requests) {
      tokens.push(pageToken);
      yield { nextPageToken: `${pageToken}x` };
    }
  });
  for await (const page of fake.client.graph.queryNotes.pages({ pageToken: "a" })) {
    if (page.nextPageToken === "axx") break;
  }
  assert.deepEqual(tokens, ["a", "ax"]);
});

test("a broken stream goes on from a resume token, and without one is not repeated", async (t) => {
  const fake = await Fake.start(t);
  fake.on(exportNotes, async function* (requests, { attempt }) {
    for await (const { resumeToken } of requests) yield { resumeToken: `${resumeToken}x` };
    if (attempt < 3) throw refusal("UNAVAILABLE");
  });
  const replies = await collect(fake.client.note.exportNotes());
  assert.deepEqual(
    replies.map((reply) => reply.resumeToken),
    ["x", "xx", "xxx"],
  );

  fake.on(v1.SchemaService.method.validateNotes, async function* (_, { attempt }) {
    if (attempt > 1) yield {};
    throw refusal("UNAVAILABLE");
  });
  const findings = fake.client.schema.validateNotes();
  assert.equal((await findings.next()).done, false);
  await assert.rejects(findings.next(), Unavailable);
});

test("leaving a stream, or an iterator that throws, cancels the call", async (t) => {
  const fake = await Fake.start(t);
  let ended = latch();
  fake.on(ingestStream, async function* (_, { cancelled }) {
    yield {};
    await cancelled;
    ended.open();
  });
  for await (const _ of fake.client.memory.ingestStream([{}])) break;
  await ended.opened;

  ended = latch();
  const [answered, mine] = [latch(), new Error("mine")];
  async function* requests() {
    yield {};
    await answered.opened;
    throw mine;
  }
  const replies = fake.client.memory.ingestStream(requests());
  await replies.next();
  answered.open();
  await assert.rejects(replies.next(), (error) => error === mine);
  await ended.opened;
});

test("a signal, a deadline and closing each end a call", async (t) => {
  const fake = await Fake.start(t);
  const { note } = fake.client;
  let arrived = latch();
  fake.on(getNote, async function* (_, { cancelled }) {
    arrived.open();
    await cancelled;
    yield {};
  });
  const stop = new AbortController();
  const aborted = note.getNote({}, { signal: stop.signal });
  await arrived.opened;
  stop.abort();
  await assert.rejects(aborted, { name: "AbortError" });
  await assert.rejects(note.getNote({}, { signal: stop.signal }), { name: "AbortError" });

  await assert.rejects(note.getNote({}, { timeoutMs: 0 }), { name: "DeadlineExceeded" });

  arrived = latch();
  const closed = note.getNote({}, { timeoutMs: Infinity });
  await arrived.opened;
  fake.client.close();
  await assert.rejects(closed, new NotelithError("CANCELLED", "the client is closed"));
  await assert.rejects(note.getNote(), { code: "CANCELLED" });
});

test("a reply may be any size, and a request 64 MiB", async (t) => {
  const fake = await Fake.start(t);
  fake.record(writeNote);
  fake.on(getNote, async function* () {
    yield { note: { data: new Uint8Array(5 << 20) } };
  });
  assert.equal((await fake.client.note.getNote()).note?.data.length, 5 << 20);
  await assert.rejects(fake.client.write("a.md", new Uint8Array(64 << 20)), ResourceExhausted);
});
