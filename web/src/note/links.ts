// Where a note's links lead. The server found and resolved them, so no dialect is read here.

import type { GetNoteResponse } from "../gen/notelith/v1/note_service_pb";
import { Encoding, LinkForm, type Relation, type Span } from "../gen/notelith/v1/parsed_note_pb";
import { titleOf } from "../parts/titles";
import { toNote } from "../route";

const DECODERS: Partial<Record<Encoding, string>> = {
  [Encoding.UTF16_LE]: "utf-16le",
  [Encoding.UTF16_BE]: "utf-16be",
  [Encoding.WINDOWS_1252]: "windows-1252",
};

export type Slicer = (start: number, end?: number) => string;

/** Reads parts of a note by their spans, which count bytes in the note's own encoding. */
export function slicer({ note, parsed }: GetNoteResponse): Slicer {
  const bytes = note?.data.length ? note.data : new TextEncoder().encode(note?.content);
  const decoder = new TextDecoder(DECODERS[parsed?.encoding ?? Encoding.UTF8]);
  return (start, end) => decoder.decode(bytes.subarray(start, end));
}

export interface Link {
  text: string;
  /** Absent for what the page cannot open, such as an attachment. */
  href?: string;
  kind: "internal" | "missing" | "attachment" | "external";
  title: string;
}

export function isWebAddress(text: string): boolean {
  return /^(https?:\/\/|mailto:)\S+$/i.test(text);
}

/** `written` is the link as the note has it. A past version's links come unresolved. */
export function linkOf(
  relation: Relation,
  written: string,
  got: GetNoteResponse,
  isPast: boolean,
): Link {
  const { target, heading, label, targetNote, form } = relation;
  const name = form === LinkForm.ID ? targetNote && titleOf(targetNote) : undefined;
  const plain = name ?? [target, relation.wholeName ? "" : heading].filter(Boolean).join(" › ");
  const text = form === LinkForm.TAG ? written : label || plain;
  if (isWebAddress(target)) return { text, href: target, kind: "external", title: target };
  if (relation.attachment) {
    const title = "The store holds notes only. This attachment is in the source's folder.";
    return { text: target.split("/").pop() || text, kind: "attachment", title };
  }
  const found = targetNote ?? (target ? undefined : got.note);
  const href = toNote(found ?? { path: target }, { heading: relation.wholeName ? "" : heading });
  const title = found?.path ?? (isPast ? target : "No one note has this name");
  return { text, href, kind: found || isPast || relation.optional ? "internal" : "missing", title };
}

export function isWithin(inner: Span | undefined, outer: Span | undefined): boolean {
  return !!inner && !!outer && inner.start >= outer.start && inner.end <= outer.end;
}
