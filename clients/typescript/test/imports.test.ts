import assert from "node:assert/strict";
import { symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { create, fromBinary } from "@bufbuild/protobuf";
import { TimestampSchema } from "@bufbuild/protobuf/wkt";
import { Unavailable } from "notelith-client";
import { FileSchema, ImportNotesRequestSchema, NoteService } from "notelith-client/v1";
import { encodeFile } from "#private/batches";
import { Fake, folderWith, latch, refusal } from "./support.js";

const { importNotes } = NoteService.method;
const LIMIT = 16 << 20;
const note = (name: unknown) => ({ path: `${name}.md`, data: "text" });
const pathsOf = (sent: { files: { path: string }[] }[]) =>
  sent.map(({ files }) => files.map(({ path }) => path));

test("the quick encoder agrees with protobuf on each side of every varint's width", () => {
  const sizes = [0, 1, 100, 127, 128, 16_360, 16_383, 16_384, 2_097_152];
  const seconds = [-1n, 0n, 127n, 128n, 2n ** 31n, 2n ** 32n + 5n, 253_402_300_799n];
  const times = seconds.flatMap((each) =>
    [0, 999_999_999].map((nanos) => create(TimestampSchema, { seconds: each, nanos })),
  );
  for (const path of ["", "a.md", "語🦉".repeat(19)]) {
    for (const data of sizes.map((size) => new Uint8Array(size).fill(7))) {
      for (const writeTime of [undefined, ...times]) {
        const bytes = new Uint8Array(encodeFile(path, data, writeTime));
        const { files } = fromBinary(ImportNotesRequestSchema, bytes);
        assert.deepEqual(files, [create(FileSchema, { path, data, writeTime })]);
      }
    }
  }
});

test("a file's preconditions and time, and the import's options, are sent", async (t) => {
  const fake = await Fake.start(t, { source: "work" });
  const sent = fake.record(importNotes);
  const files = [
    { ...note("a"), etag: "7", writeTime: new Date(1_500) },
    { ...note("b"), createOnly: true },
  ];
  await fake.client.importFiles(files, { strict: true });
  assert.deepEqual([sent[0]?.source, sent[0]?.strict], ["work", true]);
  assert.deepEqual(
    sent[0]?.files.map((file) => [file.etag, file.createOnly, file.writeTime?.nanos]),
    [
      ["7", false, 500_000_000],
      ["", true, undefined],
    ],
  );
});

test("a note at the limit goes alone, and one over it is listed", async (t) => {
  const fake = await Fake.start(t);
  const sent = fake.record(importNotes);
  const files = {
    "a.md": "",
    "b.md": new Uint8Array(LIMIT),
    "c.md": new Uint8Array(LIMIT + 1),
    "d.md": "",
  };
  for (const result of [
    await fake.client.importFiles(Object.entries(files).map(([path, data]) => ({ path, data }))),
    await fake.client.importFolder(folderWith(t, files)),
  ]) {
    assert.deepEqual(
      result.failed.map((file) => [file.path, file.errorReason]),
      [["c.md", "LIMIT_EXCEEDED"]],
    );
    assert.equal(result.files, 4);
    assert.deepEqual(pathsOf(sent.splice(0, 3)), [["a.md"], ["b.md"], ["d.md"]]);
  }
});

test("a file that would be changed on its way is listed, and the rest go in", async (t) => {
  const fake = await Fake.start(t);
  const sent = fake.record(importNotes);
  const files = [
    { path: "a.md", data: "\ud800" },
    { ...note("b"), writeTime: new Date("?") },
    note("c"),
  ];
  const { failed } = await fake.client.importFiles(files);
  assert.deepEqual(
    failed.map((file) => file.path),
    ["a.md", "b.md"],
  );
  assert.deepEqual(pathsOf(sent), [["c.md"]]);
});

test("what an iterator gave before it threw is stored", async (t) => {
  const fake = await Fake.start(t);
  const sent = fake.record(importNotes);
  // Even an error that would be retried, had the server sent it.
  const mine = new Unavailable("UNAVAILABLE", "mine");
  function* files() {
    yield* ["a", "b", "c"].map(note);
    throw mine;
  }
  await assert.rejects(
    fake.client.importFiles(files(), { batchFiles: 2 }),
    (error) => error === mine,
  );
  assert.deepEqual(pathsOf(sent), [["a.md", "b.md"], ["c.md"]]);
  await assert.rejects(
    fake.client.importFiles([note("a"), "b.md" as never]),
    /files\[1\] must have/,
  );
});

test("an endless iterator is read only four batches ahead, and closed at a refusal", async (t) => {
  const fake = await Fake.start(t);
  const closed = latch();
  let given = 0;
  function* files() {
    try {
      for (;;) yield note(given++);
    } finally {
      closed.open();
    }
  }
  fake.on(importNotes, async function* (requests) {
    for await (const { files } of requests) {
      if (files[0]?.path === "0.md") yield {};
      if (files[0]?.path === "4.md") throw refusal("PERMISSION_DENIED");
    }
  });
  await assert.rejects(fake.client.importFiles(files(), { batchFiles: 1 }), {
    name: "PermissionDenied",
  });
  await closed.opened;
  assert.equal(given, 5);
});

test("progress is reported, and a signal heard, while the iterator waits", async (t) => {
  const fake = await Fake.start(t);
  fake.record(importNotes);
  async function* files() {
    yield note("a");
    await latch().opened;
  }
  const stop = new AbortController();
  const onProgress = () => setImmediate(() => stop.abort());
  const running = fake.client.importFiles(files(), {
    batchFiles: 1,
    onProgress,
    signal: stop.signal,
  });
  await assert.rejects(running, { name: "AbortError" });
});

test("a folder that cannot be listed is refused before anything is sent", async (t) => {
  const fake = await Fake.start(t);
  const sent = fake.record(importNotes);
  const root = folderWith(t, { "a.md": "" });
  for (const path of [join(root, "missing"), join(root, "a.md"), ""]) {
    await assert.rejects(fake.client.importFolder(path), {
      reason: "FOLDER_REFUSED",
      metadata: { path },
    });
  }
  assert.equal(sent.length, 0);
});

test("the nearest .gitignore decides, and a line that is no pattern names nothing", async (t) => {
  const fake = await Fake.start(t);
  const sent = fake.record(importNotes);
  const root = folderWith(t, {
    ".gitignore": "\uFEFFout*/\n[z-a]\nopen[\nback\\\n*.tmp.md\n",
    "out/a.md": "",
    "sub/.gitignore": Buffer.from("\uFEFF!out*/\n", "utf16le"),
    "sub/out [1]/a.md": "",
    "sub/out [1]/b.tmp.md": "",
    "sub/out [1]/deep/c.md": "",
    "...md": "",
  });
  const { failed } = await fake.client.importFolder(pathToFileURL(root));
  assert.deepEqual(failed, []);
  assert.deepEqual(pathsOf(sent), [["...md", "sub/out [1]/a.md", "sub/out [1]/deep/c.md"]]);
});

test("odd names and links are listed, and old times kept", {
  skip: process.platform !== "linux",
}, async (t) => {
  const fake = await Fake.start(t);
  const sent = fake.record(importNotes);
  const root = folderWith(t, { "old\uFFFD.md": "" });
  utimesSync(join(root, "old\uFFFD.md"), new Date(-2_000), new Date(-2_000));
  writeFileSync(Buffer.from(join(root, "caf\xe9.md"), "latin1"), "");
  symlinkSync("self", join(root, "self"));
  symlinkSync(".", join(root, "up"));
  const { failed } = await fake.client.importFolder(root);
  assert.deepEqual(
    failed.map((file) => `${file.path}: ${file.reason}`),
    [
      "caf\uFFFD.md: the name is not valid UTF-8",
      "self: too many symbolic links encountered",
      "up: a symbolic link makes a loop",
    ],
  );
  assert.deepEqual(
    sent[0]?.files.map((file) => [file.path, file.writeTime?.seconds]),
    [["old\uFFFD.md", -2n]],
  );
});
