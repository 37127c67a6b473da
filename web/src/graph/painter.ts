// Paints a graph on a 2D canvas.
//
// It is not WebGL, because where a browser has no GPU, as on a virtual or remote desktop, that
// takes a second to start and several for each frame of 10,000 notes.

import type { ZoomTransform } from "d3-zoom";
import { type Point, ROOMY } from "./forces";

export interface DrawnNode {
  id: string;
  label: string;
  colour: string;
  /** Its importance, such as its number of links. */
  weight: number;
  cluster?: number;
  /** It has a ring, and its name is always shown. */
  isMarked?: boolean;
}

export interface DrawnEdge {
  from: string;
  to: string;
  label: string;
}

export interface Drawing {
  nodes: DrawnNode[];
  edges: DrawnEdge[];
}

export interface View {
  width: number;
  height: number;
  transform: ZoomTransform;
  /** The node whose neighbours stand out, and the one that is selected. */
  active?: string;
  selected?: string;
  /** A crowd of edges is left out, to keep a pan or a zoom smooth. */
  isMoving: boolean;
}

type Box = [left: number, top: number, right: number, bottom: number];

interface Spot extends Point {
  node: DrawnNode;
  radius: number;
  isNear: boolean;
}

interface Line {
  from: Spot;
  to: Spot;
  label: string;
  /** How far its middle lies from the straight line, to keep it apart from its parallels. */
  bend: number;
  isNear: boolean;
}

const MOST_LABELS = 120;
const MOST_MOVING_EDGES = 3000;
const MOST_DETAILED_EDGES = 250;
const MOST_AVOIDED_NODES = 400;
/** So many of the most linked nodes are named even if that covers small ones. */
const LANDMARKS = 6;
/** The verb of a plain link. It says nothing that the line does not, so a crowd goes without. */
const PLAIN_VERB = "links_to";
const MOST_PLAIN_VERBS = 5;
const LONGEST_LABEL = 32;
const TURN = 2 * Math.PI;

export function radiusOf({ weight }: DrawnNode, nodeCount: number, scale: number): number {
  if (nodeCount <= ROOMY)
    return Math.min(6 + 1.6 * Math.sqrt(weight), 18) * Math.min(scale, 1) ** 0.5;
  return Math.max(Math.min(3 + 1.1 * Math.sqrt(weight), 34) * Math.min(scale, 1.5) ** 0.6, 1.1);
}

export function paint(
  pen: CanvasRenderingContext2D,
  drawing: Drawing,
  places: Map<string, Point>,
  view: View,
): void {
  const style = getComputedStyle(pen.canvas);
  const [ink = "", muted = "", paper = "", accent = ""] = ["ink", "muted", "surface", "accent"].map(
    (name) => style.getPropertyValue(`--${name}`),
  );
  const spots = new Map<string, Spot>();
  for (const node of drawing.nodes) {
    const place = places.get(node.id);
    if (!place) continue;
    const [x, y] = view.transform.apply([place.x, place.y]);
    const radius = radiusOf(node, drawing.nodes.length, view.transform.k);
    spots.set(node.id, { x, y, node, radius, isNear: node.id === view.active });
  }
  const hasActive = spots.has(view.active ?? "");
  const lines = linesOf(drawing.edges, spots, view);
  const [near, far] = [lines.filter((line) => line.isNear), lines.filter((line) => !line.isNear)];
  const seen = [...spots.values()].filter((spot) => isInView(spot, spot, view));

  pen.clearRect(0, 0, view.width, view.height);
  pen.globalAlpha = Math.min(0.55, 30 / (far.length + 1) ** 0.66) * (hasActive ? 0.4 : 1);
  if (!view.isMoving || far.length <= MOST_MOVING_EDGES) strokeAll(pen, far, muted);
  pen.globalAlpha = Math.min(0.9, 14 / Math.sqrt(near.length + 1));
  strokeAll(pen, near, accent);

  for (const spot of seen.toReversed()) {
    pen.globalAlpha = hasActive && !spot.isNear ? 0.3 : 1;
    disc(pen, spot, spot.radius);
    pen.fillStyle = spot.node.colour;
    pen.fill();
    const isSelected = spot.node.id === view.selected;
    if (!isSelected && !spot.node.isMarked) continue;
    disc(pen, spot, spot.radius + 3.5);
    pen.strokeStyle = isSelected ? ink : spot.node.colour;
    pen.lineWidth = isSelected ? 2 : 1.5;
    pen.stroke();
  }

  const taken: Box[] = [];
  const rank = ({ node, isNear }: Spot) =>
    (node.id === view.active ? 4 : 0) + (isNear ? 2 : 0) + (node.isMarked ? 1 : 0);
  const named = seen.toSorted((a, b) => rank(b) - rank(a) || b.node.weight - a.node.weight);
  const isCrowded = seen.length > ROOMY;
  // In a crowd, labels keep clear of the largest nodes only, or none would find room.
  const discs = named
    .slice(0, MOST_AVOIDED_NODES)
    .map(({ x, y, radius }): Box => [x - radius, y - radius, x + radius, y + radius]);
  pen.font = `500 12.5px ${style.fontFamily}`;
  for (const [at, spot] of named.slice(0, isCrowded ? MOST_LABELS : undefined).entries()) {
    if (hasActive && !spot.isNear && isCrowded) break;
    pen.globalAlpha = hasActive && !spot.isNear ? 0.4 : 1;
    const gap = isCrowded ? 12 : 1;
    const { x, y, radius, node } = spot;
    const aside = radius + 7 + pen.measureText(shortened(node.label)).width / 2;
    const sides = [
      { x, y: y + radius + 12 },
      { x, y: y - radius - 12 },
      { x: x + aside, y },
      { x: x - aside, y },
    ];
    const fits = (avoided: Box[]) =>
      sides.some((side) => write(pen, node.label, side, [ink, paper], { taken, avoided, gap }));
    if (fits(discs)) continue;
    if (node.isMarked || node.id === view.active) fits([]);
    else if (at < LANDMARKS) fits(discs.slice(0, 3 * LANDMARKS));
  }
  pen.font = `11px ${style.fontFamily}`;
  pen.globalAlpha = 1;
  const shown = hasActive ? near : far;
  const typed = shown.filter(({ label }) => label !== PLAIN_VERB);
  const withVerbs = shown.length - typed.length > MOST_PLAIN_VERBS ? typed : shown;
  for (const line of shown.length <= MOST_DETAILED_EDGES ? withVerbs : []) {
    const isLong =
      line.from === line.to || Math.hypot(line.to.x - line.from.x, line.to.y - line.from.y) > 70;
    const colours = [line.isNear ? accent : muted, paper];
    if (isLong)
      [0.5, 0.35, 0.65].some((part) =>
        write(pen, line.label, along(line, part), colours, { taken, avoided: discs, gap: 0 }),
      );
  }
}

function isInView(a: Point, b: Point, { width, height }: View): boolean {
  const overlaps = (one: number, other: number, size: number) =>
    Math.max(one, other) > -40 && Math.min(one, other) < size + 40;
  return overlaps(a.x, b.x, width) && overlaps(a.y, b.y, height);
}

function linesOf(edges: DrawnEdge[], spots: Map<string, Spot>, view: View): Line[] {
  const lines: Line[] = [];
  for (const edge of edges) {
    const [from, to] = [spots.get(edge.from), spots.get(edge.to)];
    if (!from || !to) continue;
    const isNear = edge.from === view.active || edge.to === view.active;
    if (isNear) from.isNear = to.isNear = true;
    if (isInView(from, to, view)) lines.push({ from, to, label: edge.label, bend: 0, isNear });
  }
  const parallels = new Map<string, Line[]>();
  for (const line of lines.length <= MOST_MOVING_EDGES ? lines : []) {
    const ends = [line.from.node.id, line.to.node.id].sort().join("\n");
    parallels.set(ends, [...(parallels.get(ends) ?? []), line]);
  }
  for (const bundle of parallels.values()) {
    for (const [at, line] of bundle.entries()) {
      const side = line.from.node.id < line.to.node.id ? 1 : -1;
      line.bend = line.from === line.to ? 6 * at : side * 22 * (at - (bundle.length - 1) / 2);
    }
  }
  return lines;
}

/** The point at a part of a line's length. For a loop it is above the node. */
function along({ from, to, bend }: Line, part: number): Point {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  if (from === to) return { x: from.x, y: from.y - from.radius - 26 - 2 * bend };
  const aside = (4 * part * (1 - part) * bend) / (Math.hypot(dx, dy) || 1);
  return { x: from.x + dx * part - dy * aside, y: from.y + dy * part + dx * aside };
}

function disc(pen: CanvasRenderingContext2D, { x, y }: Point, radius: number): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, TURN);
}

function strokeAll(pen: CanvasRenderingContext2D, lines: Line[], colour: string): void {
  const isDetailed = lines.length <= MOST_DETAILED_EDGES;
  pen.strokeStyle = pen.fillStyle = colour;
  // A line of one pixel at most is drawn many times faster than a wider one.
  pen.lineWidth = isDetailed ? 1.2 : 1 / devicePixelRatio;
  for (const line of lines) {
    const { from, to } = line;
    if (from === to) {
      disc(pen, { x: from.x, y: from.y - from.radius - 7 - line.bend }, 11 + line.bend);
    } else {
      const control = along({ ...line, bend: 2 * line.bend }, 0.5);
      pen.beginPath();
      pen.moveTo(from.x, from.y);
      if (line.bend) pen.quadraticCurveTo(control.x, control.y, to.x, to.y);
      else pen.lineTo(to.x, to.y);
    }
    pen.stroke();
    if (isDetailed && from !== to) arrowhead(pen, line);
  }
}

function arrowhead(pen: CanvasRenderingContext2D, line: Line): void {
  const { from, to } = line;
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  if (length < from.radius + to.radius + 14) return;
  const gap = to.radius + (to.node.isMarked ? 5 : 2);
  const [tip, base] = [along(line, 1 - gap / length), along(line, 1 - (gap + 8) / length)];
  const [dx, dy] = [(tip.x - base.x) * 0.42, (tip.y - base.y) * 0.42];
  pen.beginPath();
  pen.moveTo(tip.x, tip.y);
  pen.lineTo(base.x - dy, base.y + dx);
  pen.lineTo(base.x + dy, base.y - dx);
  pen.fill();
}

function shortened(label: string): string {
  return label.length > LONGEST_LABEL
    ? `${[...label].slice(0, LONGEST_LABEL - 1).join("")}…`
    : label;
}

function meets(box: Box, others: Box[]): boolean {
  return others.some((b) => b[0] < box[2] && box[0] < b[2] && b[1] < box[3] && box[1] < b[3]);
}

/**
 * Writes a label with a halo, unless it would come within `gap` of another or cover what is to be
 * avoided. Says if it did.
 */
function write(
  pen: CanvasRenderingContext2D,
  label: string,
  { x, y }: Point,
  [colour = "", halo = ""]: string[],
  { taken, avoided, gap }: { taken: Box[]; avoided: Box[]; gap: number },
): boolean {
  const text = shortened(label);
  const half = pen.measureText(text).width / 2;
  const box: Box = [x - half - gap, y - 6.5 - gap / 2, x + half + gap, y + 6.5 + gap / 2];
  if (meets(box, taken) || meets([x - half, y - 6.5, x + half, y + 6.5], avoided)) return false;
  taken.push(box);
  Object.assign(pen, {
    textAlign: "center",
    textBaseline: "middle",
    lineJoin: "round",
    lineWidth: 4,
  });
  pen.strokeStyle = halo;
  pen.strokeText(text, x, y);
  pen.fillStyle = colour;
  pen.fillText(text, x, y);
  return true;
}
