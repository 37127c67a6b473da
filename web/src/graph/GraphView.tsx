// The graph of notes: a note's neighbourhood, a path from it, or the whole source.

import { useQueries } from "@tanstack/preact-query";
import { useMemo, useRef, useState } from "preact/hooks";
import { cache, reading, useRead } from "../api/cache";
import { refusalOf } from "../api/client";
import { useTypeColour } from "../parts/colours";
import { currentFilter, Filters } from "../parts/Filters";
import { number } from "../parts/format";
import { useTitle } from "../parts/hooks";
import { NotePicker } from "../parts/NotePicker";
import { Empty, Failure, hasFailed, Loading, Notice } from "../parts/states";
import { titleOf } from "../parts/titles";
import { go, param, revision, route, source, to, toNote, withParams } from "../route";
import { draw, GROUPINGS, groupsOf } from "./groups";
import { Picture } from "./Picture";
import { Legend, NoteList, Selection } from "./panels";
import {
  communities,
  joined,
  MOST_NEIGHBOURS,
  MOST_NOTES,
  neighbourhood,
  type Opening,
  readOpening,
  type Subgraph,
  shortestPath,
  wholeGraph,
  writeOpening,
} from "./subgraphs";

const NO_OPENINGS: string[] = [];

function opened(opening: Opening) {
  return reading(["neighbours", opening], (scope) => neighbourhood(scope, opening));
}

/** The same array for as long as its items are the same. */
function useStable<T>(items: T[]): T[] {
  const last = useRef(items);
  const isSame =
    items.length === last.current.length && items.every((item, at) => item === last.current[at]);
  if (!isSame) last.current = items;
  return last.current;
}

export function GraphView() {
  const { ref: focus, params } = route.value;
  const [target, filter] = [focus && param("to"), currentFilter()];
  const grouping = GROUPINGS.find((each) => each === param("colour")) ?? "type";
  const hidden = useStable(params.getAll("hide"));
  const written = useStable(focus ? params.getAll("open") : NO_OPENINGS);
  const openings = useMemo(() => written.map(readOpening), [written]);

  const base = useRead(["graph", focus, target, focus ? null : filter], (scope) => {
    if (target) return shortestPath(scope, focus, target);
    return focus
      ? neighbourhood(scope, { ref: focus, most: MOST_NEIGHBOURS })
      : wholeGraph(scope, filter);
  });
  const more = useQueries({ queries: openings.map(opened) });
  // The whole graph's layout starts from its communities.
  const clusters = useRead(["communities"], communities, {
    enabled: !focus || grouping === "community",
  });
  const isAbsent = revision.value !== "" && refusalOf(base.error).reason === "NOTE_NOT_FOUND";
  const isWaiting =
    base.isPlaceholderData || more.some((each) => each.isPending) || (!focus && clusters.isPending);

  // While a part is on its way, the last whole picture stays, so that the slider does not flicker.
  const parts = useRef<Subgraph[]>([]);
  if (base.data && !isWaiting)
    parts.current = [base.data, ...more.flatMap((each) => each.data ?? [])];
  const shown = useStable(parts.current);
  const graph = useMemo(() => joined(shown), [shown]);
  const typeColour = useTypeColour();
  const groups = useMemo(
    () => groupsOf(graph.notes, grouping, typeColour, clusters.data),
    [graph, grouping, typeColour, clusters.data],
  );
  const centre = focus ? graph.notes[0] : undefined;
  const drawing = useMemo(() => {
    const ends = target ? [graph.notes.at(-1)?.id ?? ""] : [];
    const marked = new Set([centre?.id ?? "", ...ends, ...openings.map(({ ref }) => ref)]);
    return draw(graph, groups, hidden, marked, focus ? undefined : clusters.data);
  }, [graph, groups, hidden, openings, centre, focus, target, clusters.data]);

  const [selectedId, select] = useState<string | undefined>(undefined);
  const [hub, setHub] = useState("");
  const selected = graph.notes.find(({ id }) => id === selectedId);
  const described = selected ?? centre;
  useTitle(centre ? `Graph of ${titleOf(centre)}` : "Graph");

  const setOpenings = (all: Opening[]) => go(withParams({ open: all.map(writeOpening) }));
  const open = (added: Opening) => {
    const isReplaced = (each: Opening) =>
      each.ref === added.ref &&
      each.direction === added.direction &&
      (each.verb || "") === (added.verb || "");
    const at = openings.findIndex(isReplaced);
    setOpenings(at < 0 ? [...openings, added] : openings.with(at, added));
  };
  const collapse = (id: string) => setOpenings(openings.filter(({ ref }) => ref !== id));

  async function toggle(id: string) {
    const note = graph.notes.find((each) => each.id === id);
    if (!focus) return note && go(to("graph", { colour: param("colour") }, note.path));
    if (openings.some(({ ref }) => ref === id)) return collapse(id);
    const opening = readOpening(id);
    const found = await cache.fetchQuery(opened(opening)).catch(() => undefined);
    // A hub shows its counts first, and the user chooses what to open.
    if (found?.isCut) setHub(id);
    else open(opening);
    select(id);
  }

  const failed = [base, clusters, ...more].find(
    (read) =>
      hasFailed(read) && (read === base || refusalOf(read.error).reason !== "NOTE_NOT_FOUND"),
  );
  return (
    <div class="workbench">
      <div class="toolbar">
        <h1>{focus ? (centre ? titleOf(centre) : focus) : "The whole graph"}</h1>
        {!focus && <Filters />}
        {focus && !target && centre && (
          <NotePicker
            label="Path to…"
            onPick={({ path }) => go(to("graph", { to: path }, centre.path))}
          />
        )}
        {target && (
          <a class="button" href={withParams({ to: "", open: [] })}>
            Leave the path
          </a>
        )}
        {focus && (
          <a class="button" href={to("graph")}>
            Whole graph
          </a>
        )}
      </div>
      {isAbsent ? (
        <Empty>This note did not exist at revision {revision.value}.</Empty>
      ) : (
        <Picture
          name={JSON.stringify([source.value, focus, target, filter])}
          noun="note"
          drawing={drawing}
          selected={selected?.id}
          onSelect={select}
          onExpand={toggle}
          onOpen={(id) => go(toNote(graph.notes.find((each) => each.id === id) ?? { path: id }))}
        >
          {failed && <Failure error={failed.error} retry={failed.refetch} />}
          {!failed && (base.isPending || isWaiting) && <Loading />}
          {shown.length > 0 && !graph.notes.length && (
            <Notice>
              {target ? `No path joins this note to ${target}.` : "There are no notes to draw."}
            </Notice>
          )}
          {graph.isCut && !openings.some(({ ref }) => ref === centre?.id) && (
            <Notice>
              {focus
                ? `These are ${MOST_NEIGHBOURS} of this hub's neighbours. Its counts open more.`
                : `These are the ${number(MOST_NOTES)} most linked notes. A filter shows others.`}
            </Notice>
          )}
        </Picture>
      )}
      <aside>
        {described && !isAbsent && (
          <Selection
            key={described.id}
            note={described}
            isCentre={described === centre && !target}
            edges={graph.edges}
            isHub={hub === described.id}
            openings={focus ? openings.filter(({ ref }) => ref === described.id) : undefined}
            open={open}
            collapse={() => collapse(described.id)}
          />
        )}
        <Legend grouping={grouping} groups={groups} hidden={hidden} />
        <NoteList nodes={drawing.nodes} selected={selected?.id} onSelect={select} />
      </aside>
    </div>
  );
}
