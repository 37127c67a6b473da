import assert from "node:assert/strict";
import { test } from "node:test";
import { edits, operations, TemporalText, toJson } from "notelith-client";
import { ContextService, EditSchema, OperationSchema } from "notelith-client/v1";
import { Fake } from "./support.js";

test("every kind of edit and operation has a function", () => {
  assert.deepEqual(Object.keys(edits), Object.keys(EditSchema.field));
  assert.deepEqual(Object.keys(operations), Object.keys(OperationSchema.field));
});

test("a value that frontmatter cannot hold is refused with its place", () => {
  for (const [value, message] of [
    [undefined, /fields\.a is undefined/],
    [[1, Number.NaN], /fields\.a\[1\] is not a finite number/],
    [{ at: new Date() }, /fields\.a\.at is a datetime/],
    [new Uint8Array(), /fields\.a has the type Uint8Array/],
  ] as const) {
    assert.throws(() => edits.setField("a", value), { code: "INVALID_ARGUMENT", message });
  }
});

test("a time is set with its offset, and without its zone's name", () => {
  const time = new TemporalText("datetime", "2026-07-20T14:30+02:00[Europe/Oslo]");
  assert.deepEqual(edits.setField("a", time).kind?.value, {
    key: "a",
    value: { case: "typed", value: "2026-07-20T14:30+02:00" },
  });
});

test("a helper rejects a bad argument with its place", async (t) => {
  const { client } = await Fake.start(t);
  await assert.rejects(client.edit("a", [], { etga: "1" } as never), /no field "etga"/);
  await assert.rejects(
    client.observe("a", { time: "today" as never }),
    /time must be a valid Date/,
  );
  await assert.rejects(client.ingest(["text" as never]), /events\[0\] must be an object/);
  await assert.rejects(client.facts("a", { knownAt: 1 as never }), /knownAt must be a bigint/);
});

test("context is a helper and a service, and services have Python's names too", async (t) => {
  const fake = await Fake.start(t);
  const seen = fake.record(ContextService.method.buildContext);
  const { client } = fake;
  await client.context("one");
  await client.context.buildContext({ query: "two" });
  assert.deepEqual(
    seen.map((request) => request.query),
    ["one", "two"],
  );
  assert.deepEqual(
    [client.folders, client.notes, client.packs, client.queries, client.schemas, client.searches],
    [client.folder, client.note, client.pack, client.query, client.schema, client.search],
  );
});

test("toJson converts what JSON lacks", () => {
  const value = {
    big: [1n],
    bytes: Uint8Array.of(255),
    at: new Date(0),
    map: new Map([["a", Infinity]]),
    no: undefined,
  };
  assert.deepEqual(toJson(value), {
    big: ["1"],
    bytes: "/w==",
    at: "1970-01-01T00:00:00.000Z",
    map: { a: "Infinity" },
  });
});
