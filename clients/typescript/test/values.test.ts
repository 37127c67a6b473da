import assert from "node:assert/strict";
import { test } from "node:test";
import { create } from "@bufbuild/protobuf";
import { CalendarDuration, GraphNote, Row, TemporalText, toNative } from "notelith-client";
import * as v1 from "notelith-client/v1";
import { Fake } from "./support.js";

const { runQuery } = v1.QueryService.method;

test("an integer is a number for as long as that is exact", () => {
  const native = (value: bigint) =>
    toNative(create(v1.QueryValueSchema, { kind: { case: "integer", value } }));
  assert.equal(native(2n ** 53n - 1n), Number.MAX_SAFE_INTEGER);
  assert.equal(native(1n - 2n ** 53n), Number.MIN_SAFE_INTEGER);
  assert.equal(native(2n ** 53n), 2n ** 53n);
  assert.equal(native(-(2n ** 53n) - 1n), -(2n ** 53n) - 1n);
  assert.equal(toNative(undefined), null);
});

test("parameters may be Maps and Sets, and a whole number is an integer", async (t) => {
  const fake = await Fake.start(t);
  const seen = fake.record(runQuery);
  const given = { whole: 2, huge: 2 ** 60, set: new Set(["a"]), map: new Map([["k", null]]) };
  await fake.client.execute("", new Map(Object.entries(given)));
  const { whole, huge, set, map } = seen[0]?.parameters ?? {};
  assert.deepEqual([whole?.kind.case, huge?.kind.case], ["integer", "real"]);
  assert.deepEqual([toNative(set), toNative(map)], [["a"], { k: null }]);
});

test("what cannot be sent is refused with its place", async (t) => {
  const fake = await Fake.start(t);
  const seen = fake.record(runQuery);
  const cycle: unknown[] = [];
  cycle.push(cycle);
  const refused: [unknown, RegExp][] = [
    [new Uint8Array(1), /^parameters\.p\.k\[1\] has the type Uint8Array/],
    [() => 1, /type Function/],
    [Symbol(), /type Symbol/],
    [undefined, /undefined/],
    [2n ** 63n, /64 bits/],
    ["\ud800", /Unicode/],
    [new Date(Number.NaN), /invalid Date/],
    [new Map([[1, 1]]), /key/],
    [new GraphNote(create(v1.NodeSchema)), /note's id/],
    [cycle, /contains itself/],
  ];
  for (const [value, message] of refused) {
    const running = fake.client.execute("", { p: { k: [0, value] } });
    await assert.rejects(running, { name: "InvalidArgument", message });
  }
  for (const options of [{ maxRow: 1 }, { asOf: 7 }, { validAt: "2026" }, { maxRows: -1 }]) {
    await assert.rejects(fake.client.execute("", {}, options as never), {
      name: "InvalidArgument",
    });
  }
  assert.deepEqual(seen, []);
});

test("a row is read by position or by name", () => {
  const row = new Row(["b.title", "__proto__"], ["Emma", null]);
  assert.deepEqual([...row, row.get(0), row.get("__proto__")], ["Emma", null, "Emma", null]);
  assert.equal(JSON.stringify(row), '{"b.title":"Emma","__proto__":null}');
  assert.throws(() => row.get("title"), /no column title among b.title/);
  assert.throws(() => row.get(2), /no column 2/);
});

test("dates and durations convert on request", () => {
  const instant = (text: string) => new TemporalText("datetime", text).toDate().toISOString();
  assert.equal(instant("2026-07-20"), "2026-07-20T00:00:00.000Z");
  assert.equal(instant("2026-07-20T14:30"), "2026-07-20T14:30:00.000Z");
  assert.equal(
    instant("2026-07-20T14:30:05.123456+02:00[Europe/Oslo]"),
    "2026-07-20T12:30:05.123Z",
  );
  assert.equal(instant("-000044-03-15T12:00-00:00:30"), "-000044-03-15T12:00:30.000Z");
  assert.throws(() => instant("14:30"), /no date/);
  assert.equal(
    new CalendarDuration({ days: 1, nanoseconds: -500_000n }).toMilliseconds(),
    86_399_999.5,
  );
  assert.throws(() => new CalendarDuration({ months: 1 }).toMilliseconds(), /P1M has months/);
  assert.throws(() => new CalendarDuration({ days: 1.5 }), /whole numbers/);
});
