// The parts of a source's graph that can be shown: neighbourhoods, a path, or all of it.

import type { Scope } from "../api/cache";
import { api } from "../api/client";
import { type Filter, matching, type Named, plain, rows } from "../api/statements";
import { Direction } from "../gen/notelith/v1/graph_service_pb";
import type { QueryPath } from "../gen/notelith/v1/note_pb";
import { titleOf } from "../parts/titles";
import type { DrawnEdge } from "./painter";

/** A note with more neighbours than this is a hub, and opens only in parts. */
export const MOST_NEIGHBOURS = 30;
export const MOST_NOTES = 10_000;

export interface GraphNote extends Named {
  tags: string[];
}

export interface Subgraph {
  notes: GraphNote[];
  edges: DrawnEdge[];
  /** A limit left some notes out. */
  isCut: boolean;
}

/** Some or all of one note's links. The URL has it as `id:7`, or as `id:7,60,in,cites`. */
export interface Opening {
  ref: string;
  most: number;
  direction?: "in" | "out";
  verb?: string;
}

export function readOpening(text: string): Opening {
  const [ref = "", most, direction, ...verb] = text.split(",");
  const way = direction === "in" || direction === "out" ? direction : undefined;
  return {
    ref,
    most: Math.min(Number(most) || MOST_NEIGHBOURS, MOST_NOTES),
    direction: way,
    verb: verb.join(),
  };
}

export function writeOpening({ ref, most, direction, verb }: Opening): string {
  if (verb) return [ref, most, direction, verb].join();
  return most === MOST_NEIGHBOURS ? ref : [ref, most].join();
}

/** A note, which comes first, and its neighbours. */
export async function neighbourhood(
  { signal, ...moment }: Scope,
  opening: Opening,
): Promise<Subgraph> {
  const { ref, most, verb, direction } = opening;
  const reply = await api.graph.traverse(
    {
      ...moment,
      ref,
      maxNodes: most,
      maxEdges: 20 * most,
      relations: verb ? [verb] : [],
      direction: direction && { in: Direction.IN, out: Direction.OUT }[direction],
      fields: ["tags"],
    },
    { signal },
  );
  return {
    notes: [...reply.starts, ...reply.nodes].map((note) => ({
      ...note,
      tags: (plain(note.fields.tags) ?? []) as string[],
    })),
    edges: reply.edges.map(({ fromId, toId, type }) => ({ from: fromId, to: toId, label: type })),
    isCut: reply.truncated && reply.nodes.length >= most,
  };
}

/** A shortest path between two notes, in either direction. It is empty if there is none. */
export async function shortestPath(scope: Scope, ...refs: [string, string]): Promise<Subgraph> {
  const { source, asOf, signal } = scope;
  const ends = refs.map((ref) =>
    api.notes.getNote({ source, ref, asOf, noteOnly: true }, { signal }),
  );
  const [from = "", to = ""] = (await Promise.all(ends)).map(({ note }) => note?.id);
  const statement = `
    MATCH (a {id: $from}), (b {id: $to}) WHERE a <> b MATCH p = shortestPath((a)-[*]-(b))
    RETURN p, [n IN nodes(p) | n.tags]`;
  const [[path, tags] = []] = await rows<[QueryPath, string[][]]>(scope, statement, { from, to });
  return {
    notes: path?.notes.map((note, at) => ({ ...note, tags: tags?.[at] ?? [] })) ?? [],
    edges:
      path?.relationships.map((each) => ({ from: each.fromId, to: each.toId, label: each.type })) ??
      [],
    isCut: false,
  };
}

/** Each note's links, as one text: a message for each would take longer than the layout. */
const LINKS_OF_N = "join([(n)-[r]->(m) | m.id + ' ' + type(r)], '\\n')";

async function notesWithLinks(scope: Scope, match: string, texts: Record<string, string>) {
  const statement = `${match} RETURN n, join(n.tags, '\\n'), ${LINKS_OF_N}`;
  const found = await rows<[Named, string, string]>(scope, statement, texts);
  const ids = new Set(found.map(([note]) => note.id));
  const edges = found.flatMap(([note, , links]) =>
    links.split("\n").flatMap((link) => {
      const [to = "", ...verb] = link.split(" ");
      return ids.has(to) ? [{ from: note.id, to, label: verb.join(" ") }] : [];
    }),
  );
  return {
    notes: found.map(([note, tags]) => ({ ...note, tags: tags ? tags.split("\n") : [] })),
    edges,
  };
}

/** The notes that pass a filter, or the most linked of them if they are too many to draw. */
export async function wholeGraph(scope: Scope, filter: Filter): Promise<Subgraph> {
  const match = `${matching(filter)} WITH n ORDER BY COUNT { (n)--() } DESC, n.path LIMIT ${MOST_NOTES}`;
  const [graph, [total]] = await Promise.all([
    notesWithLinks(scope, match, filter),
    rows<[number]>(scope, `${matching(filter)} RETURN count(n)`, filter),
  ]);
  return { ...graph, isCut: (total?.[0] ?? 0) > graph.notes.length };
}

/** Some notes, by their ids, and the links among them. */
export async function among(scope: Scope, ids: string[]): Promise<Subgraph> {
  const match = "UNWIND split($ids, ' ') AS id MATCH (n {id: id})";
  return { ...(await notesWithLinks(scope, match, { ids: ids.join(" ") })), isCut: false };
}

export interface Community {
  /** From 0, the largest first. */
  rank: number;
  /** The title of its most linked note. */
  name: string;
}

/** The community of each note of the source, by id. */
export async function communities(scope: Scope): Promise<Map<string, Community>> {
  const statement = `
    CALL graph.communities() YIELD node, community
    WITH community, node ORDER BY COUNT { (node)--() } DESC, node.path
    WITH community, collect(node) AS members ORDER BY size(members) DESC, community
    RETURN head(members).title, join([n IN members | n.id], ' ')`;
  const found = new Map<string, Community>();
  for (const [rank, [name, ids]] of (await rows<[string, string]>(scope, statement)).entries()) {
    const community = { rank, name: titleOf({ title: name }) };
    for (const id of ids.split(" ")) found.set(id, community);
  }
  return found;
}

/** Joins subgraphs to the first. One whose own note is no longer in the picture is left out. */
export function joined([first, ...others]: Subgraph[]): Subgraph {
  const notes = new Map(first?.notes.map((note) => [note.id, note]));
  const edges = [...(first?.edges ?? [])];
  for (const other of others) {
    if (!notes.has(other.notes[0]?.id ?? "")) continue;
    for (const note of other.notes) notes.set(note.id, note);
    edges.push(...other.edges);
  }
  const distinct = others.length
    ? new Map(edges.map((e) => [`${e.from} ${e.to} ${e.label}`, e])).values()
    : edges;
  return { notes: [...notes.values()], edges: [...distinct], isCut: first?.isCut ?? false };
}
