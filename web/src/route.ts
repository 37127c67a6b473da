// The view that is shown, which the URL's fragment holds whole: `#/note/a.md?source=work`.
// A fragment is never sent, so no note's name reaches a proxy's log.

import { computed, signal } from "@preact/signals";

export type Params = Record<string, string | readonly string[] | undefined>;

/** The parameters that every link keeps: which source is shown, and at what time. */
const LASTING = ["source", "revision", "at"];

/** Undoes percent-encoding, unless it is not valid. */
export function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function current() {
  const [, view = "", rest = "", query] =
    location.hash.match(/^#\/([^/?]*)\/?([^?]*)(?:\?(.*))?$/s) ?? [];
  return { view, ref: decoded(rest), params: new URLSearchParams(query) };
}

export const route = signal(current());
addEventListener("popstate", () => {
  route.value = current();
});

export function param(name: string): string {
  return route.value.params.get(name) ?? "";
}

export const source = computed(() => param("source") || "main");
/** The past revision that is shown, or empty for the present. */
export const revision = computed(() => param("revision").match(/^\d{1,18}$/)?.[0] ?? "");
/** The day on which facts must hold, or empty for now. */
export const validDay = computed(() => (Number.isNaN(Date.parse(param("at"))) ? "" : param("at")));

function address(view: string, ref: string, params: URLSearchParams, changes: Params): string {
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const each of [value ?? []].flat()) if (each) params.append(name, each);
  }
  if (params.get("source") === "main") params.delete("source");
  const path = ref && `/${ref.split("/").map(encodeURIComponent).join("/")}`;
  return `#/${view}${path}${params.size ? `?${params}` : ""}`;
}

/** The link to a view of the same source, at the same time. */
export function to(view: string, params: Params = {}, ref = ""): string {
  const kept = [...route.value.params].filter(([name]) => LASTING.includes(name));
  return address(view, ref, new URLSearchParams(kept), params);
}

export function toNote(note: { source?: string; path: string }, params: Params = {}): string {
  return to("note", { source: note.source || source.value, ...params }, note.path);
}

export function toGraph(note: { source?: string; path: string }): string {
  return to("graph", { source: note.source || source.value }, note.path);
}

/** The link to this view with some parameters changed. */
export function withParams(changes: Params): string {
  const { view, ref, params } = route.value;
  return address(view, ref, new URLSearchParams(params), changes);
}

/** Follows a link. With `replace`, the back button skips the view that is left. */
export function go(link: string, { replace = false } = {}): void {
  if (link !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", link);
  route.value = current();
}
