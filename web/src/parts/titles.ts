// What notes are called on the page. In Logseq a note's title is its file's name, with escapes.

import { signal } from "@preact/signals";
import { decoded, source } from "../route";

/** The names of the sources whose dialect is Logseq's. */
export const logseqSources = signal<string[]>([]);

export function isLogseq(name = ""): boolean {
  return logseqSources.value.includes(name || source.value);
}

export function titleOf(note: { source?: string; title: string }): string {
  return isLogseq(note.source) ? decoded(note.title.replaceAll("___", "/")) : note.title;
}
