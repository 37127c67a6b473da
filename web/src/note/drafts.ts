// Unsaved text: keeping it, merging it with another's, and giving it the note's line ends back.

import { diff3Merge, diffIndices } from "node-diff3";

/** The user's text, which has `\n` for every line end, and the version that it was begun from. */
export interface Draft {
  text: string;
  base: { path: string; content: string; etag: string };
  /** The name by which the URL had its note. */
  ref?: string;
}

export const CONFLICT = { start: "<<<<<<< yours", middle: "=======", end: ">>>>>>> theirs" };

const LINE_END = /\r\n?|\n/g;

export function withPlainEnds(text: string): string {
  return text.replace(LINE_END, "\n");
}

/** Gives each line that has not changed its own line end, and new lines the note's first. */
export function withEndsOf(original: string, text: string): string {
  const ends: string[] = original.match(LINE_END) ?? [];
  const [usual = "\n"] = ends;
  if (ends.every((end) => end === usual)) return text.replaceAll("\n", usual);
  const lines = text.split("\n");
  for (const { buffer1, buffer2 } of diffIndices(original.split(LINE_END), lines).reverse()) {
    ends.splice(buffer1[0], buffer1[1], ...Array(buffer2[1]).fill(usual));
  }
  return lines
    .map((line, at) => (at < lines.length - 1 ? line + (ends[at] ?? usual) : line))
    .join("");
}

/** Joins two people's changes to one text. Where both changed the same lines, both are kept. */
export function merged(yours: string, base: string, theirs: string): string {
  const lines = (text: string) => withPlainEnds(text).split("\n");
  return diff3Merge(lines(yours), lines(base), lines(theirs))
    .flatMap(({ ok, conflict }) =>
      conflict ? [CONFLICT.start, ...conflict.a, CONFLICT.middle, ...conflict.b, CONFLICT.end] : ok,
    )
    .join("\n");
}

// This tab's storage outlives a reload. What is too large for it still outlives a change of view.
const unsaved = new Map<string, Draft>();
const KEY = "notelith-draft ";

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

export function loadDraft(name: string): Draft | null {
  return unsaved.get(name) ?? JSON.parse(sessionStorage.getItem(KEY + name) ?? "null");
}

/**
 * The id of the note whose draft was begun under this name or path. A draft is kept by that id,
 * which is gone once the note is deleted.
 */
export function draftedAs(source: string, ref: string): string | undefined {
  const stored = Object.keys(sessionStorage).filter((key) => key.startsWith(KEY));
  return [...unsaved.keys(), ...stored.map((key) => key.slice(KEY.length))]
    .find((name) => {
      const draft = name.startsWith(`${source} id:`) && loadDraft(name);
      return draft && (draft.ref === ref || draft.base.path === ref);
    })
    ?.slice(source.length + 1);
}

export function hasConflict(text: string): boolean {
  return text.split("\n").some((line) => line === CONFLICT.start || line === CONFLICT.end);
}

export function keepDraft(name: string, draft: Draft | null): void {
  unsaved.delete(name);
  sessionStorage.removeItem(KEY + name);
  if (!draft) return;
  unsaved.set(name, draft);
  try {
    sessionStorage.setItem(KEY + name, JSON.stringify(draft));
  } catch {
    // It is over the browser's quota.
  }
}
