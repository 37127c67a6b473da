import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { OutOfRange } from "notelith-client";
import { HistoryService } from "notelith-client/v1";
import { collect, Fake, latch, refusal } from "./support.js";

const { watch } = HistoryService.method;
const change = (...paths: string[]) => ({ versions: paths.map((path) => ({ path })) });

test("changes come whole and once, across breaks, until a real refusal", async (t) => {
  const fake = await Fake.start(t);
  const starts: unknown[] = [];
  fake.on(watch, async function* (requests, { attempt }) {
    for await (const request of requests) starts.push(request.afterRevision);
    if (attempt === 1) {
      yield* [{ revision: 3n }, { revision: 4n, change: change("a") }, { revision: 6n }];
      return;
    }
    yield* [{ revision: 6n }, { revision: 6n, change: change("b"), partial: true }];
    if (attempt === 2) throw refusal("UNAVAILABLE");
    yield { revision: 7n, change: change("c") };
    throw refusal("OUT_OF_RANGE");
  });
  const changes = await fake.client.watch();
  assert.equal(changes.revision, 3n);
  const seen: unknown[] = [];
  await assert.rejects(async () => {
    for await (const { versions } of changes)
      seen.push([changes.revision, ...versions.map((it) => it.path)]);
  }, OutOfRange);
  assert.deepEqual(seen, [
    [4n, "a"],
    [7n, "b", "c"],
  ]);
  assert.deepEqual(starts, [undefined, 6n, 6n]);
});

async function idle(t: TestContext) {
  const [fake, ended] = [await Fake.start(t), latch()];
  fake.on(watch, async function* (_, { cancelled }) {
    yield { revision: 1n };
    await cancelled;
    ended.open();
  });
  return { client: fake.client, ended: ended.opened };
}

test("closing a Watch ends its loop quietly, and its call", async (t) => {
  const { client, ended } = await idle(t);
  const changes = await client.watch();
  const all = collect(changes);
  changes.close();
  assert.deepEqual(await all, []);
  await ended;
});

test("a signal ends a Watch with its reason", async (t) => {
  const { client, ended } = await idle(t);
  const stop = new AbortController();
  const all = collect(await client.watch({}, { signal: stop.signal }));
  stop.abort();
  await assert.rejects(all, { name: "AbortError" });
  await ended;
});

test("closing the client ends a Watch, even one that nobody has read", async (t) => {
  const { client, ended } = await idle(t);
  const changes = await client.watch();
  client.close();
  await ended;
  await assert.rejects(changes.next(), { code: "CANCELLED" });
});
