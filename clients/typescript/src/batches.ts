/** Encodes files, and cuts them into the batches of an import. */

import { create, toBinary } from "@bufbuild/protobuf";
import { WireType } from "@bufbuild/protobuf/wire";
import { type Timestamp, TimestampSchema, timestampFromDate } from "@bufbuild/protobuf/wkt";
import { invalid } from "./errors.js";
import {
  type FailedFile,
  FailedFileSchema,
  FileSchema,
  ImportNotesRequestSchema,
} from "./gen/v1.js";

/** A note to import. A `File` from an export is one. */
export interface NoteFile {
  path: string;
  /** Text is stored as UTF-8, and bytes as they are. */
  data: string | Uint8Array;
  /** The default is now. */
  writeTime?: Date | Timestamp | undefined;
  /** The file fails unless the note at its path has this etag or these same bytes. */
  etag?: string | undefined;
  /** The file fails if a note with other bytes is at its path. */
  createOnly?: boolean | undefined;
}

/** The bytes that one file adds to an `ImportNotesRequest`, or why it cannot be sent. */
export type Entry = Uint8Array | FailedFile;

export interface Batch {
  readonly request: Uint8Array;
  /** How many files it accounts for, those in `failed` included. */
  readonly files: number;
  readonly failed: readonly FailedFile[];
}

export const NOTE_BYTES = 16 << 20;
export const BATCH_FILES = 20_000;
const BATCH_BYTES = 16 << 20;

/** Gives at least one batch, since even an empty import makes its source. */
export async function* batchesOf(
  groups: AsyncIterable<readonly Entry[]>,
  header: Uint8Array,
  maxFiles: number,
): AsyncGenerator<Batch, void> {
  let parts: Uint8Array[] = [];
  let failed: FailedFile[] = [];
  let size = 0;
  let isFirst = true;
  const isEmpty = () => parts.length + failed.length === 0;
  const cut = (): Batch => {
    const request = Buffer.concat([header, ...parts]);
    const batch = { request, files: parts.length + failed.length, failed };
    [parts, failed, size, isFirst] = [[], [], 0, false];
    return batch;
  };
  try {
    for await (const group of groups) {
      for (const entry of group) {
        if (entry instanceof Uint8Array) {
          if (size > 0 && size + entry.length > BATCH_BYTES) yield cut();
          parts.push(entry);
          size += entry.length;
          if (parts.length === maxFiles || size >= BATCH_BYTES) yield cut();
        } else {
          failed.push(entry);
        }
      }
    }
  } catch (error) {
    // An iterator cannot give its files again, so those that it did give still go in.
    if (!isEmpty()) yield cut();
    throw error;
  }
  if (isFirst || !isEmpty()) yield cut();
}

export async function* entriesOf(
  files: Iterable<NoteFile> | AsyncIterable<NoteFile>,
): AsyncGenerator<Entry[], void> {
  let count = 0;
  for await (const file of files) yield [entryOf(file, `files[${count++}]`)];
}

function entryOf(file: NoteFile, place: string): Entry {
  const data = typeof file?.data === "string" ? Buffer.from(file.data) : file?.data;
  if (!(data instanceof Uint8Array) || typeof file.path !== "string") {
    throw invalid(place, `${place} must have a path, and text or bytes as its data`);
  }
  const { path, etag = "", createOnly = false } = file;
  if (data.length > NOTE_BYTES) return tooLarge(path, data.length);
  if (!path.isWellFormed()) return failure(path, "the path is not valid Unicode", "INVALID_PATH");
  if (typeof file.data === "string" && !file.data.isWellFormed()) {
    return failure(path, "the text is not valid Unicode", "UNREADABLE_NOTE");
  }
  if (file.writeTime instanceof Date && Number.isNaN(file.writeTime.getTime())) {
    return failure(path, "the write time is not a valid date", "INVALID_ARGUMENT");
  }
  const time = file.writeTime instanceof Date ? timestampFromDate(file.writeTime) : file.writeTime;
  if (time !== undefined && typeof time?.seconds !== "bigint") {
    throw invalid(place, `${place}.writeTime must be a Date or a Timestamp`);
  }
  if (!etag && !createOnly) return encodeFile(path, data, time);
  const files = [{ path, data, etag, createOnly, ...(time && { writeTime: time }) }];
  return toBinary(ImportNotesRequestSchema, create(ImportNotesRequestSchema, { files }));
}

export function failure(path: string, reason: string, errorReason: string): FailedFile {
  return create(FailedFileSchema, { path, reason, errorReason });
}

export function tooLarge(path: string, size: number): FailedFile {
  const [has, limit] = [size, NOTE_BYTES].map((bytes) => bytes.toLocaleString("en-US"));
  const reason = `the note is ${has} bytes, over the limit note_bytes of ${limit}`;
  return failure(path, reason, "LIMIT_EXCEEDED");
}

const FILES = (ImportNotesRequestSchema.field.files.number << 3) | WireType.LengthDelimited;
const PATH = (FileSchema.field.path.number << 3) | WireType.LengthDelimited;
const DATA = (FileSchema.field.data.number << 3) | WireType.LengthDelimited;
const WRITE_TIME = (FileSchema.field.writeTime.number << 3) | WireType.LengthDelimited;
const SECONDS = (TimestampSchema.field.seconds.number << 3) | WireType.Varint;
const NANOS = (TimestampSchema.field.nanos.number << 3) | WireType.Varint;

/** Written out because protobuf's reflective encoder costs more than reading the file does. */
export function encodeFile(
  path: string,
  data: Uint8Array,
  time: Pick<Timestamp, "seconds" | "nanos"> | undefined,
  allocate: (size: number) => Buffer = Buffer.allocUnsafe,
): Uint8Array {
  if (time && (time.seconds < 0n || time.nanos < 0)) {
    const files = [{ path, data, writeTime: time }];
    return toBinary(ImportNotesRequestSchema, create(ImportNotesRequestSchema, { files }));
  }
  const seconds = Number(time?.seconds);
  const pathSize = Buffer.byteLength(path);
  const timeSize = time ? 2 + varintSize(seconds) + varintSize(time.nanos) : 0;
  const size = fieldSize(pathSize) + fieldSize(data.length) + (time ? fieldSize(timeSize) : 0);
  const out = allocate(fieldSize(size));
  let at = putTagged(out, putTagged(out, 0, FILES, size), PATH, pathSize);
  at = putTagged(out, at + out.write(path, at), DATA, data.length);
  out.set(data, at);
  if (time) {
    at = putTagged(out, at + data.length, WRITE_TIME, timeSize);
    putTagged(out, putTagged(out, at, SECONDS, seconds), NANOS, time.nanos);
  }
  return out;
}

function fieldSize(length: number): number {
  return 1 + varintSize(length) + length;
}

function varintSize(value: number): number {
  let size = 1;
  for (let rest = value; rest > 127; rest = Math.floor(rest / 128)) size += 1;
  return size;
}

/** Writes a tag of one byte and a varint, and returns where they end. */
function putTagged(out: Uint8Array, start: number, tag: number, value: number): number {
  let at = start;
  let rest = value;
  out[at++] = tag;
  for (; rest > 127; rest = Math.floor(rest / 128)) out[at++] = (rest % 128) | 128;
  out[at++] = rest;
  return at;
}
