// Sorting a graph's notes into groups, to colour them and to hide some.

import { colourAt, GREY } from "../parts/colours";
import { titleOf } from "../parts/titles";
import type { Drawing } from "./painter";
import type { Community, GraphNote, Subgraph } from "./subgraphs";

export const GROUPINGS = ["type", "tag", "folder", "community"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface Group {
  name: string;
  colour: string;
  ids: Set<string>;
}

function tally(names: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

function namer(notes: GraphNote[], by: Grouping, communities?: Map<string, Community>) {
  const tags = tally(by === "tag" ? notes.flatMap((note) => note.tags) : []);
  const commoner = (a: string, b: string) => (tags.get(b) ?? 0) - (tags.get(a) ?? 0);
  // The first level of folders at which the notes part.
  const folders = notes.map((note) => note.path.split("/").slice(0, -1));
  let depth = 0;
  while (folders[0]?.[depth] && folders.every((each) => each[depth] === folders[0]?.[depth]))
    depth++;
  const names: Record<Grouping, (note: GraphNote) => string> = {
    type: (note) => note.type,
    tag: (note) => note.tags.toSorted(commoner)[0] ?? "(no tag)",
    folder: (note) =>
      note.path
        .split("/")
        .slice(0, -1)
        .slice(0, depth + 1)
        .join("/") || "(no folder)",
    community: (note) => communities?.get(note.id)?.name ?? "(none)",
  };
  return names[by];
}

/** The groups, the largest first. A note with several tags is in that of its commonest. */
export function groupsOf(
  notes: GraphNote[],
  by: Grouping,
  typeColour: (type: string) => string,
  communities?: Map<string, Community>,
): Group[] {
  const nameOf = namer(notes, by, communities);
  const members = new Map<string, Set<string>>();
  for (const note of notes) {
    const name = nameOf(note);
    members.set(name, (members.get(name) ?? new Set<string>()).add(note.id));
  }
  let rank = 0;
  return [...members]
    .sort((a, b) => b[1].size - a[1].size || a[0].localeCompare(b[0]))
    .map(([name, ids]) => {
      const isNone = /^\((no \w+|none)\)$/.test(name);
      return {
        name,
        ids,
        colour: by === "type" ? typeColour(name) : isNone ? GREY : colourAt(rank++),
      };
    });
}

/** Draws the notes of these groups, and the `marked` ones whatever their group. */
export function draw(
  { notes, edges }: Subgraph,
  groups: Group[],
  hidden: readonly string[],
  marked: Set<string>,
  communities?: Map<string, Community>,
): Drawing {
  const colours = new Map<string, string>();
  for (const { name, ids, colour } of groups) {
    const isHidden = hidden.includes(name);
    for (const id of ids) if (!isHidden || marked.has(id)) colours.set(id, colour);
  }
  const weights = tally(edges.flatMap(({ from, to }) => [from, to]));
  return {
    nodes: notes
      .filter(({ id }) => colours.has(id))
      .map(({ id, title }) => ({
        id,
        label: titleOf({ title }),
        colour: colours.get(id) ?? GREY,
        weight: weights.get(id) ?? 0,
        cluster: communities?.get(id)?.rank,
        isMarked: marked.has(id),
      })),
    edges: edges.filter(({ from, to }) => colours.has(from) && colours.has(to)),
  };
}
