// Where a graph's nodes go. The simulation runs to its end before anything is drawn, and has no
// chance in it, so a graph gets the same picture each time and nothing drifts.

import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";

export interface Point {
  x: number;
  y: number;
}

export interface Problem {
  /** For each node: its place if it has one, which it keeps, and its cluster if that is known. */
  nodes: { place?: Point; cluster?: number }[];
  /** Pairs of indexes. */
  links: [number, number][];
}

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
/** Up to this many nodes, there is room for every name and verb. */
export const ROOMY = 150;
// Steps times nodes and links: about two seconds of work.
const EFFORT = 2_000_000;

/** The nth seed of a sunflower, which fills a disc evenly. */
function seed(centre: Point, n: number, spacing: number): Point {
  const radius = spacing * Math.sqrt(n + 0.5);
  const angle = n * GOLDEN_ANGLE;
  return { x: centre.x + radius * Math.cos(angle), y: centre.y + radius * Math.sin(angle) };
}

export function solve({ nodes, links }: Problem): Point[] {
  const isRoomy = nodes.length <= ROOMY;
  const starts = firstPlaces({ nodes, links }, isRoomy ? 40 : 14);
  const bodies = starts.map((start, at) => ({
    ...start,
    fx: nodes[at]?.place?.x,
    fy: nodes[at]?.place?.y,
  }));
  const degrees = nodes.map(() => 0);
  for (const link of links) for (const end of link) degrees[end] = (degrees[end] ?? 0) + 1;
  const springs = links.map(([source, target]) => {
    // A hub's neighbours need a wider ring.
    const crowd = Math.max(degrees[source] ?? 0, degrees[target] ?? 0);
    return { source, target, length: isRoomy ? Math.min(130 + 4 * crowd, 300) : 40 };
  });
  const steps = Math.round(Math.min(Math.max(EFFORT / (4 * nodes.length + links.length), 20), 160));
  // Nothing else holds a node that has no links.
  const gravity = (at: number) => (isRoomy ? 0.03 : 0.05) * (degrees[at] ? 1 : isRoomy ? 3 : 1.5);
  const simulation = forceSimulation(bodies)
    .stop()
    .alphaDecay(1 - 0.01 ** (1 / steps))
    .force(
      "links",
      forceLink<(typeof bodies)[0], (typeof springs)[0]>(springs).distance((each) => each.length),
    )
    .force(
      "repulsion",
      forceManyBody()
        .strength(isRoomy ? -700 : -90)
        .theta(isRoomy ? 0.8 : 1.4),
    )
    // A screen is wider than it is high, and so are names.
    .force(
      "x",
      forceX().strength((_, at) => gravity(at)),
    )
    .force(
      "y",
      forceY().strength((_, at) => 1.8 * gravity(at)),
    );
  if (isRoomy) simulation.force("room", forceCollide(42));
  simulation.tick(steps);
  return bodies.map(({ x, y }) => ({ x, y }));
}

/** A new node starts beside a neighbour that has a place, or else in its cluster's disc. */
function firstPlaces({ nodes, links }: Problem, spacing: number): Point[] {
  const anchors = new Map<number, Point>();
  for (const [a, b] of links) {
    const [here, there] = [nodes[a]?.place, nodes[b]?.place];
    if (here && !there) anchors.set(b, here);
    if (there && !here) anchors.set(a, there);
  }
  const centres = clusterCentres({ nodes, links }, spacing);
  const taken = new Map<Point, number>();
  return nodes.map(({ place, cluster = 0 }, at) => {
    if (place) return place;
    const centre = anchors.get(at) ?? (centres.get(cluster) as Point);
    const n = taken.get(centre) ?? 0;
    taken.set(centre, n + 1);
    return seed(centre, n, spacing);
  });
}

/** Lays out the clusters as discs, so that a few steps are enough for a large graph. */
function clusterCentres({ nodes, links }: Problem, spacing: number): Map<number, Point> {
  const sizes = new Map<number, number>();
  for (const { cluster = 0 } of nodes) sizes.set(cluster, (sizes.get(cluster) ?? 0) + 1);
  let placed = 0;
  const discs = [...sizes]
    .sort((a, b) => b[1] - a[1])
    .map(([cluster, size], rank) => {
      const [distance, angle] = [spacing * Math.sqrt(placed), rank * GOLDEN_ANGLE];
      placed += size;
      const radius = spacing * Math.sqrt(size);
      return { cluster, radius, x: distance * Math.cos(angle), y: distance * Math.sin(angle) };
    });
  const large = discs.slice(0, ROOMY);
  const ranks = new Map(large.map(({ cluster }, rank) => [cluster, rank]));
  const bridges = new Map<number, { source: number; target: number }>();
  for (const ends of links) {
    const [source, target] = ends.map((end) => ranks.get(nodes[end]?.cluster ?? 0));
    if (source === undefined || target === undefined || source === target) continue;
    bridges.set(source * ROOMY + target, { source, target });
  }
  forceSimulation(large)
    .stop()
    .force("bridges", forceLink([...bridges.values()]).strength(0.02))
    .force(
      "room",
      forceCollide<(typeof discs)[0]>((disc) => disc.radius * 1.1),
    )
    .tick(large.length > 1 ? 100 : 0);
  return new Map(discs.map((disc) => [disc.cluster, disc]));
}
