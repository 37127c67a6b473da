/** Calls every helper for tests/clients/test_helpers.py. Its arguments are an address and a source. */

import assert from "node:assert/strict";
import { connect, edits, NotelithError, operations, TemporalText, toJson } from "notelith-client";
import { EventFormat } from "notelith-client/v1";

const [address, source] = process.argv.slice(2);
const client = connect({ address, source, token: "" });
const reasonOf = (call: Promise<unknown>) =>
  call.then(
    () => "none",
    (error) => (error instanceof NotelithError ? error.reason : error),
  );

const edited = await client.edit("Plan", [
  edits.append("The end."),
  edits.prepend("The start."),
  edits.findReplace("teh", "the", { expectedCount: 2 }),
  edits.replaceSection("One", "new words", { keepSubsections: true }),
  edits.insertBeforeSection("Two", "before two"),
  edits.insertAfterHeading("Two", "under two"),
  edits.appendToSection("One", "after one", { keepSubsections: true }),
  edits.setField("Due Days", 3),
  edits.removeField("draft"),
  edits.addObservation("risk", "wind", { tags: ["sky"], context: "at sea" }),
  edits.removeObservation("risk", "rain"),
  edits.addRelation("cites", "Types", { context: "twice" }),
  edits.removeRelation("blocks", "Gone"),
  edits.setInlineField("owner", "Oda"),
  edits.removeInlineField("stale"),
  edits.setTask("pack", true),
  edits.setTask("book", "/"),
]);
assert.deepEqual(await client.fields("Plan"), { due_days: 3, owner: "Oda", risk: "wind" });

const values = {
  text: "7",
  count: 9007199254740993n,
  reals: [2.5, 1e21, 1e-7],
  flag: true,
  none: null,
  nested: { list: [1, "1", false, 'a "b"\n\\'] },
  day: new TemporalText("date", "2026-07-20"),
  moment: new Date("2026-07-20T14:30:00Z"),
};
const settings = Object.entries(values).map(([key, value]) => edits.setField(key, value));
const batch = await client.batch([
  operations.write("Types.md", "# Types\n", { createOnly: true }),
  operations.edit("Types", settings),
  operations.move("Old", "New.md"),
  operations.delete("Gone"),
]);
console.log(
  `batch: ${batch.results.length} results in ${batch.revision - edited.revision} revision`,
);
assert.deepEqual(await client.frontmatter("Types"), values);
assert.deepEqual(await client.fields("Soup", { source: "shared" }), { serves: 4 });

const stale = [operations.delete("Plan"), operations.delete("Types", { etag: edited.note?.etag })];
console.log(`stale batch: ${await reasonOf(client.batch(stale))}`);
const trial = await client.edit("Plan", [edits.append("Tried.")], { validateOnly: true });
console.log(`trial: ${trial.note?.content.includes("Tried.")}`);
console.log(`missing: ${await reasonOf(client.frontmatter("Gone"))}`);

const context = await client.context("Plan", { depth: 0 });
console.log(`context: ${context.notes.map((note) => note.path)}`);
const late = await client.context("new words", { since: new Date("2100-01-01") });
console.log(`context since 2100: ${late.notes.length}`);

const first = await client.observe("I live in Oslo.", {
  speaker: "Oda",
  time: new Date("2020-01-01"),
});
console.log(`observe: ${first.ingested?.created}`);
await client.observe("I live in Lisbon.", { speaker: "Oda", time: new Date("2024-01-01") });
const valuesOf = (reply: { facts: { value: string }[] }) => reply.facts.map((fact) => fact.value);
console.log(`facts: ${valuesOf(await client.facts("Oda"))}`);
const past = await client.facts("Oda", { validAt: new Date("2021-01-01") });
console.log(`facts in 2021: ${valuesOf(past)}`);
const known = await client.facts("Oda", { knownAt: first.revision });
console.log(`facts known before: ${valuesOf(known)}`);
const many = await client.facts("Bo", { source: "shared" });
console.log(`facts of every page: ${many.facts.length}`);
const { note } = await client.remember("Oda prefers tea.", { keywords: ["drinks"] });
console.log(`remember: ${note?.content} ${note?.keywords}`);
const recalled = await client.recall("Where do I live, and do I like tea?", { speaker: "Oda" });
console.log(`recall: ${valuesOf(recalled)}, ${recalled.notes[0]?.content}`);
const data = Buffer.from("From: bo@example.test\nSubject: Hello\n\nHello.\n");
const ingested = await client.ingest([
  { text: "It rains." },
  { fileName: "a.eml", format: EventFormat.EMAIL, data },
  { text: "" },
]);
console.log(`ingest: ${ingested.created} created, ${ingested.failed.length} failed`);

const findings = await client.validate("", { source: "shared", type: "dish" });
assert.deepEqual(
  findings.map((finding) => finding.path),
  ["Soup.md"],
);
assert.deepEqual(await client.validate("Plan"), []);

const json = (value: unknown) => JSON.parse(JSON.stringify(toJson(value)));
assert.equal(json(batch).revision, String(batch.revision));
assert.equal(json(batch).results[0].write.kind, "CHANGE_KIND_CREATED");
assert.equal(json(past.facts)[0].validFrom, "2020-01-01T00:00:00Z");
const result = await client.execute("MATCH (n {title: 'Types'}) RETURN n.count AS count");
assert.deepEqual(json(result).rows, [{ count: "9007199254740993" }]);
const imported = await client.importFiles([{ path: "Last.md", data: "# Last\n" }]);
assert.equal(json(imported).revision, String(client.revision));
client.close();
