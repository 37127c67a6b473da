/**
 * Reads a folder's notes. For a small file, a trip through Node's thread pool costs several times
 * what the read does, so files are read directly, in short turns between other work.
 */

import { closeSync, constants, fstatSync, openSync, readSync, realpathSync } from "node:fs";
import { sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type Entry, encodeFile, NOTE_BYTES, tooLarge } from "./batches.js";
import { errorOf } from "./errors.js";
import { causeOf, Tree, unreadable } from "./tree.js";

const TURN_MS = 4;
const TURN_BYTES = 512 << 10;
// A file may have been replaced by a pipe since it was listed.
const READ_FLAGS = constants.O_RDONLY | (constants.O_NONBLOCK ?? 0);

/** The folder's absolute path, with symbolic links resolved. */
export function rootOf(folder: string | URL): string {
  try {
    // `realpath` would take an empty path for the current folder.
    if (folder === "") throw new Error("the path is empty");
    return realpathSync.native(folder);
  } catch (cause) {
    throw refusal(folder, cause);
  }
}

/**
 * Reads under `root`. An error names `folder`, which is what the caller wrote.
 * `skipped` are the dialect's rules, and `failed` is what has failed already.
 */
export async function* readFolder(
  folder: string | URL,
  root: string,
  skipped: readonly RegExp[],
  failed: readonly Entry[],
): AsyncGenerator<Entry[], void> {
  const scratch = Buffer.allocUnsafeSlow(NOTE_BYTES + 1);
  const allocate = slabs();
  let entries: Entry[] = [...failed];
  let size = 0;
  let turnEnds = performance.now() + TURN_MS;
  try {
    for (const found of new Tree(skipped).walk(root)) {
      const entry = typeof found === "string" ? read(root, found, scratch, allocate) : found;
      entries.push(entry);
      if (entry instanceof Uint8Array) size += entry.length;
      if (size < TURN_BYTES && performance.now() < turnEnds) continue;
      yield entries;
      await setImmediate();
      [entries, size, turnEnds] = [[], 0, performance.now() + TURN_MS];
    }
  } catch (cause) {
    throw refusal(folder, cause);
  }
  yield entries;
}

function refusal(folder: string | URL, cause: unknown): Error {
  const details = { reason: "FOLDER_REFUSED", metadata: { path: String(folder) }, cause };
  return errorOf("FAILED_PRECONDITION", `cannot read ${folder}: ${causeOf(cause)}`, details);
}

type Allocate = (size: number) => Buffer;

/** Node's own pool is 8 KiB, which makes work for the collector every few notes. */
function slabs(): Allocate {
  let slab = Buffer.alloc(0);
  let used = 0;
  return (size) => {
    if (used + size > slab.length)
      [slab, used] = [Buffer.allocUnsafeSlow(Math.max(size, TURN_BYTES)), 0];
    used += size;
    return slab.subarray(used - size, used);
  };
}

function read(root: string, path: string, scratch: Buffer, allocate: Allocate): Entry {
  let file: number | undefined;
  try {
    file = openSync(root + sep + path, READ_FLAGS);
    const status = fstatSync(file, { bigint: true });
    const expected = Number(status.size);
    if (expected > NOTE_BYTES) return tooLarge(path, expected);
    let size = 0;
    let count: number;
    // Each read has room for more, so reaching the expected size shows that the file ends there.
    do {
      count = readSync(file, scratch, size, scratch.length - size, null);
      size += count;
    } while (count > 0 && size !== expected);
    if (size > NOTE_BYTES) return tooLarge(path, size);
    return encodeFile(path, scratch.subarray(0, size), timeOf(status.mtimeNs), allocate);
  } catch (error) {
    return unreadable(path, error);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function timeOf(nanoseconds: bigint): { seconds: bigint; nanos: number } {
  const seconds = nanoseconds / 1_000_000_000n;
  const nanos = Number(nanoseconds % 1_000_000_000n);
  return nanos < 0 ? { seconds: seconds - 1n, nanos: nanos + 1e9 } : { seconds, nanos };
}
