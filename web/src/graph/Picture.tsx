// A drawn graph with its controls. Notes, a statement's results and the schema all use it.

import { Maximize, Minus, Plus, Shuffle } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { count } from "../parts/format";
import { Failure, Loading } from "../parts/states";
import { isDark } from "../shell/theme";
import { arrange, placesOf } from "./layout";
import type { Drawing } from "./painter";
import { Stage } from "./stage";

const ARROWS: Record<string, { x: number; y: number }> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};
const ZOOM_STEP = 1.5;

export function Picture(props: {
  /** Pictures of one name share their nodes' places. */
  name: string;
  noun: string;
  drawing: Drawing;
  selected: string | undefined;
  onSelect: (id: string | undefined) => void;
  /** A double click or the space bar. */
  onExpand?: (id: string) => void;
  /** Enter. */
  onOpen: (id: string) => void;
  children?: ComponentChildren;
}) {
  const { drawing, selected, onSelect, onOpen, onExpand = onOpen } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const places = useMemo(() => placesOf(props.name), [props.name]);
  const [stage, setStage] = useState<Stage | null>(null);
  const [shown, setShown] = useState<{ drawing?: Drawing; error?: unknown }>({});
  const [round, setRound] = useState(0);

  useLayoutEffect(() => {
    const made = new Stage(canvas.current as HTMLCanvasElement, places);
    setStage(made);
    return () => made.close();
  }, [places]);

  useLayoutEffect(() => {
    const stop = new AbortController();
    if (!stage || round < 0) return;
    arrange(drawing, places, stop.signal).then(
      () => {
        if (stop.signal.aborted) return;
        stage.show(drawing);
        setShown({ drawing });
      },
      (error) => stop.signal.aborted || setShown({ error }),
    );
    return () => stop.abort();
  }, [stage, drawing, places, round]);

  const dark = isDark.value;
  useLayoutEffect(() => {
    if (dark !== undefined) stage?.select(selected);
  }, [stage, selected, dark]);

  function tidy() {
    places.clear();
    stage?.show({ nodes: [], edges: [] });
    setShown({});
    setRound(round + 1);
  }

  function onKeyDown(event: KeyboardEvent) {
    const direction = ARROWS[event.key];
    const actions: Record<string, () => unknown> = {
      Enter: () => selected && onOpen(selected),
      " ": () => selected && onExpand(selected),
      Escape: () => onSelect(undefined),
      "+": () => stage?.zoomBy(ZOOM_STEP),
      "=": () => stage?.zoomBy(ZOOM_STEP),
      "-": () => stage?.zoomBy(1 / ZOOM_STEP),
      "0": () => stage?.fit(),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !(direction || actions[event.key]))
      return;
    event.preventDefault();
    if (direction) onSelect(stage?.nodeToward(selected, direction) ?? selected);
    else actions[event.key]?.();
  }

  const controls = [
    ["Zoom in", Plus, () => stage?.zoomBy(ZOOM_STEP)],
    ["Zoom out", Minus, () => stage?.zoomBy(1 / ZOOM_STEP)],
    ["Fit to the screen", Maximize, () => stage?.fit()],
    ["Lay out afresh", Shuffle, tidy],
  ] as const;
  const summary = `${count(drawing.nodes.length, props.noun)}, ${count(drawing.edges.length, "link")}`;
  const isBusy = shown.drawing !== drawing && !shown.error;
  return (
    <div class="picture" aria-busy={isBusy}>
      <canvas
        ref={canvas}
        tabIndex={0}
        aria-label={`${summary}. Arrow keys select, Enter opens, and the space bar expands.`}
        onKeyDown={onKeyDown}
        onClick={(event) => {
          canvas.current?.focus();
          onSelect(stage?.nodeAt(event));
        }}
        onDblClick={(event) => {
          const id = stage?.nodeAt(event);
          if (id) onExpand(id);
        }}
      />
      <div class="overlay">
        {props.children}
        {isBusy && <Loading>Laying out…</Loading>}
        {!!shown.error && <Failure error={shown.error} />}
      </div>
      {!isBusy && <small class="summary">{summary}</small>}
      <div class="controls">
        {controls.map(([label, Icon, act]) => (
          <button
            key={label}
            type="button"
            class="icon"
            aria-label={label}
            title={label}
            onClick={act}
          >
            <Icon />
          </button>
        ))}
      </div>
    </div>
  );
}
