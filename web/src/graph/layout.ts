// Gives a picture's nodes their places, and remembers them so that nothing moves unasked.

import { type Point, type Problem, ROOMY, solve } from "./forces";
import type { Drawing } from "./painter";

declare const LAYOUT_WORKER: string;
declare const trustedTypes:
  | { createPolicy(name: string, rules: object): { createScriptURL(url: string): string } }
  | undefined;

export type Places = Map<string, Point>;

const MOST_REMEMBERED = 20;
const remembered = new Map<string, Places>();

// The page's policy lets a worker start only from an address that this has made.
const policy =
  typeof trustedTypes === "undefined"
    ? undefined
    : trustedTypes.createPolicy("layout", { createScriptURL: () => LAYOUT_WORKER });

/** The places of the picture with this name. They outlive it, for the back button's sake. */
export function placesOf(name: string): Places {
  const places = remembered.get(name) ?? new Map();
  remembered.delete(name);
  remembered.set(name, places);
  for (const old of [...remembered.keys()].slice(0, -MOST_REMEMBERED)) remembered.delete(old);
  return places;
}

/** Adds a place for each node that has none. */
export async function arrange(
  drawing: Drawing,
  places: Places,
  signal: AbortSignal,
): Promise<void> {
  const { nodes, edges } = drawing;
  if (nodes.every(({ id }) => places.has(id))) return;
  const indexes = new Map(nodes.map(({ id }, at) => [id, at]));
  const problem: Problem = {
    nodes: nodes.map(({ id, cluster }) => ({ place: places.get(id), cluster })),
    links: edges
      .filter(({ from, to }) => from !== to)
      .map(({ from, to }) => [indexes.get(from) ?? 0, indexes.get(to) ?? 0]),
  };
  const points = nodes.length <= ROOMY ? solve(problem) : await solveElsewhere(problem, signal);
  for (const [at, { id }] of nodes.entries()) places.set(id, points[at] as Point);
}

function solveElsewhere(problem: Problem, signal: AbortSignal): Promise<Point[]> {
  const worker = new Worker(policy?.createScriptURL("") ?? LAYOUT_WORKER, { type: "module" });
  return new Promise<Point[]>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => reject(new Error("The layout failed. Load the page again."));
    signal.addEventListener("abort", () => reject(signal.reason));
    worker.postMessage(problem);
  }).finally(() => worker.terminate());
}
