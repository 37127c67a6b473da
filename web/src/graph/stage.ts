// A canvas that one can pan, zoom, point at and drag nodes on.

import { drag } from "d3-drag";
import { pointer, select } from "d3-selection";
import { zoom, zoomIdentity } from "d3-zoom";
import type { Point } from "./forces";
import type { Places } from "./layout";
import { type Drawing, paint, radiusOf, type View } from "./painter";

const PADDING = { x: 90, y: 64 };
// How near the pointer must be to a small node.
const REACH = 6;

export class Stage {
  #drawing: Drawing = { nodes: [], edges: [] };
  #view: View = { width: 0, height: 0, transform: zoomIdentity, isMoving: false };
  #hovered: string | undefined;
  #frame = 0;
  #wasMoved = false;
  readonly #zoom = zoom<HTMLCanvasElement, unknown>().scaleExtent([0.01, 8]).clickDistance(4);
  readonly #resizing = new ResizeObserver(() => this.#resize());

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly places: Places,
  ) {
    const dragging = drag<HTMLCanvasElement, unknown, { id: string } | undefined>()
      .clickDistance(4)
      .subject(({ sourceEvent }) => {
        const id = this.nodeAt(sourceEvent.touches?.[0] ?? sourceEvent);
        return id === undefined ? undefined : { id };
      })
      .on("drag", ({ subject, dx, dy }) => {
        const [{ x, y }, { k }] = [places.get(subject.id) as Point, this.#view.transform];
        places.set(subject.id, { x: x + dx / k, y: y + dy / k });
        this.#update({ isMoving: true });
      })
      .on("end", () => this.#update({ isMoving: false }));
    this.#zoom
      .on("zoom", ({ transform, sourceEvent }) => {
        this.#wasMoved ||= !!sourceEvent;
        this.#update({ transform, isMoving: !!sourceEvent });
      })
      .on("end", () => this.#update({ isMoving: false }));
    select(canvas)
      .call(dragging)
      .call(this.#zoom)
      .on("dblclick.zoom", null)
      .on("pointermove pointerleave", (event: PointerEvent) => {
        const isOver = event.type === "pointermove" && event.pointerType !== "touch";
        if (!event.buttons || !isOver) this.#hover(isOver ? this.nodeAt(event) : undefined);
      });
    this.#resizing.observe(canvas);
  }

  close(): void {
    this.#resizing.disconnect();
    cancelAnimationFrame(this.#frame);
  }

  /** Shows a drawing whose nodes have their places. The view stays, unless it is out of sight. */
  show(drawing: Drawing): void {
    const before = new Set(this.#drawing.nodes.map(({ id }) => id));
    this.#drawing = drawing;
    this.#resize(false);
    const isLost = drawing.nodes.some(({ id }) => !before.has(id) && !this.#isInSight(id));
    if (!before.size || (isLost && !this.#wasMoved)) this.fit();
    this.repaint();
  }

  select(selected: string | undefined): void {
    this.#update({ selected });
    const place = this.places.get(selected ?? "");
    if (selected && place && this.#view.width && !this.#isInSight(selected)) {
      this.#zoom.translateTo(select(this.canvas), place.x, place.y);
    }
  }

  fit(): void {
    const { width, height } = this.#view;
    const points = this.#drawing.nodes.flatMap(({ id }) => this.places.get(id) ?? []);
    if (!points.length || !width) return;
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    const [left, right, top, bottom] = [
      Math.min(...xs),
      Math.max(...xs),
      Math.min(...ys),
      Math.max(...ys),
    ];
    const room = Math.max(width - 2 * PADDING.x, width * 0.7);
    const scale = Math.min(room / (right - left), (height - 2 * PADDING.y) / (bottom - top), 1.3);
    const centred = zoomIdentity.translate(width / 2, height / 2).scale(Math.max(scale, 0.01));
    this.#zoom.transform(
      select(this.canvas),
      centred.translate(-(left + right) / 2, -(top + bottom) / 2),
    );
    this.#wasMoved = false;
  }

  zoomBy(factor: number): void {
    this.#zoom.scaleBy(select(this.canvas), factor);
    this.#wasMoved = true;
  }

  nodeAt(event: MouseEvent | Touch): string | undefined {
    const { transform } = this.#view;
    const [x, y] = transform.invert(pointer(event, this.canvas));
    const { nodes } = this.#drawing;
    return this.#nearest((place, index) => {
      const distance = Math.hypot(place.x - x, place.y - y) * transform.k;
      const node = nodes[index];
      return node ? distance - radiusOf(node, nodes.length, transform.k) : Infinity;
    }, REACH);
  }

  /** The nearest node in a direction from another, for the arrow keys. */
  nodeToward(from: string | undefined, direction: Point): string | undefined {
    const start = this.places.get(from ?? "");
    if (!start) return this.#drawing.nodes[0]?.id;
    return this.#nearest(({ x, y }) => {
      const ahead = (x - start.x) * direction.x + (y - start.y) * direction.y;
      const aside = Math.abs((x - start.x) * direction.y - (y - start.y) * direction.x);
      return ahead > 0 ? ahead + 2 * aside : Infinity;
    }, Infinity);
  }

  repaint(): void {
    cancelAnimationFrame(this.#frame);
    const pen = this.canvas.getContext("2d");
    if (!pen) return;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    paint(pen, this.#drawing, this.places, {
      ...this.#view,
      active: this.#hovered ?? this.#view.selected,
    });
  }

  #nearest(distance: (place: Point, index: number) => number, within: number): string | undefined {
    let [best, found]: [number, string | undefined] = [within, undefined];
    for (const [index, { id }] of this.#drawing.nodes.entries()) {
      const place = this.places.get(id);
      const own = place ? distance(place, index) : Infinity;
      if (own < best) [best, found] = [own, id];
    }
    return found;
  }

  #isInSight(id: string): boolean {
    const { x = 0, y = 0 } = this.places.get(id) ?? {};
    const [left, top] = this.#view.transform.apply([x, y]);
    return left > 20 && top > 20 && left < this.#view.width - 20 && top < this.#view.height - 20;
  }

  #hover(id: string | undefined): void {
    if (id === this.#hovered) return;
    this.#hovered = id;
    this.canvas.style.cursor = id ? "pointer" : "";
    this.#update({});
  }

  #update(changes: Partial<View>): void {
    Object.assign(this.#view, changes);
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.repaint());
  }

  #resize(repaints = true): void {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width === this.#view.width && height === this.#view.height) return;
    Object.assign(this.#view, { width, height });
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    if (!this.#wasMoved) this.fit();
    if (repaints) this.repaint();
  }
}
