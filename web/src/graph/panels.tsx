// What stands beside the graph: the selected note, the legend, and the notes as a list.

import { useMemo } from "preact/hooks";
import { useRead } from "../api/cache";
import { rows } from "../api/statements";
import { count, number } from "../parts/format";
import { Card, Dot, NoteLink, Some, TagChip, TypeChip } from "../parts/pieces";
import { Empty, Loaded, Notice } from "../parts/states";
import { isLogseq } from "../parts/titles";
import { go, toGraph, withParams } from "../route";
import { GROUPINGS, type Group, type Grouping } from "./groups";
import type { DrawnEdge, DrawnNode } from "./painter";
import { type GraphNote, MOST_NEIGHBOURS, MOST_NOTES, type Opening } from "./subgraphs";

const LINK_COUNTS = `
  MATCH ({id: $id})-[r]->() RETURN 'out' AS direction, type(r) AS verb, count(*) AS links
  UNION ALL
  MATCH ({id: $id})<-[r]-() RETURN 'in' AS direction, type(r) AS verb, count(*) AS links`;

export function Selection(props: {
  note: GraphNote;
  isCentre: boolean;
  /** The links that the picture has already. */
  edges: DrawnEdge[];
  /** The user tried to expand it, and it has too many neighbours. */
  isHub: boolean;
  /** Absent where all of the graph is shown already. */
  openings: Opening[] | undefined;
  open: (opening: Opening) => void;
  collapse: () => void;
}) {
  const { note, openings, open } = props;
  const counts = useRead(["links", note.id], async (scope) => {
    type Row = ["in" | "out", string, number];
    const found = await rows<Row>({ ...scope, source: note.source }, LINK_COUNTS, { id: note.id });
    return found.sort((a, b) => b[2] - a[2]);
  });
  const total = counts.data?.reduce((sum, [, , links]) => sum + links, 0) ?? 0;
  const isSmall = total <= MOST_NEIGHBOURS;
  return (
    <section class="card stack" aria-label="Selected note" aria-live="polite">
      <h2 class="name">
        <NoteLink note={note} />
      </h2>
      <div class="chips">
        <TypeChip type={note.type} />
        {note.tags.slice(0, 4).map((tag) => (
          <TagChip key={tag} tag={tag} />
        ))}
      </div>
      {props.isHub && !openings?.length && counts.data && (
        <Notice>This hub has {count(total, "link")}. Choose which to show.</Notice>
      )}
      <Loaded read={counts}>
        {(found) => (
          <Some items={found} first={8} class="rows verbs">
            {([direction, verb, links]) => {
              const now = openings?.find(
                (each) => each.verb === verb && each.direction === direction,
              );
              const drawn = props.edges.filter(
                ({ from, to, label }) =>
                  label === verb && (direction === "out" ? from : to) === note.id,
              ).length;
              const most = Math.min(
                Math.max(3 * (now?.most ?? 0), drawn + MOST_NEIGHBOURS),
                MOST_NOTES,
              );
              const isAll = Math.max(now?.most ?? 0, drawn) >= Math.min(links, MOST_NOTES);
              return (
                <>
                  <span title={direction === "out" ? "From this note" : "To this note"}>
                    {direction === "out" ? "→" : "←"} {verb}
                  </span>
                  <small>{number(links)}</small>
                  {openings && !isSmall && (
                    <button
                      type="button"
                      disabled={isAll}
                      aria-label={`Show ${Math.min(most, links)} of ${verb} ${direction}`}
                      onClick={() => open({ ref: note.id, most, direction, verb })}
                    >
                      {isAll ? "Shown" : `Show ${number(Math.min(most, links))}`}
                    </button>
                  )}
                </>
              );
            }}
          </Some>
        )}
      </Loaded>
      {counts.data && !total && <Empty>It has no links.</Empty>}
      <div class="toolbar">
        {openings?.length ? (
          <button type="button" onClick={props.collapse}>
            Collapse
          </button>
        ) : null}
        {openings?.length === 0 && !props.isCentre && isSmall && total > 0 && (
          <button
            type="button"
            class="primary"
            onClick={() => open({ ref: note.id, most: MOST_NEIGHBOURS })}
          >
            Expand {count(total, "link")}
          </button>
        )}
        {!props.isCentre && (
          <a class="button" href={toGraph(note)}>
            Centre on it
          </a>
        )}
      </div>
    </section>
  );
}

export function Legend(props: { grouping: Grouping; groups: Group[]; hidden: string[] }) {
  const { groups, hidden } = props;
  const hide = (names: string[]) => go(withParams({ hide: names }));
  const choice = (
    <select
      aria-label="Colour by"
      value={props.grouping}
      onChange={({ currentTarget }) => go(withParams({ colour: currentTarget.value, hide: [] }))}
    >
      {GROUPINGS.map((each) => (
        <option key={each}>{each}</option>
      ))}
    </select>
  );
  return (
    <Card title="Colour by" aside={choice}>
      <Some items={groups} first={10} class="rows legend">
        {({ name, colour, ids }) => (
          <label>
            <input
              type="checkbox"
              style={{ accentColor: colour }}
              checked={!hidden.includes(name)}
              onChange={() =>
                hide(
                  hidden.includes(name)
                    ? hidden.filter((each) => each !== name)
                    : [...hidden, name],
                )
              }
            />
            <bdi>{name}</bdi> <small>{number(ids.size)}</small>
          </label>
        )}
      </Some>
      {props.grouping === "type" && isLogseq() && (
        <small>
          Each page has one colour, so its <code>type::</code> is not counted here.
        </small>
      )}
      {hidden.length > 0 && (
        <button type="button" class="quiet" onClick={() => hide([])}>
          Show all
        </button>
      )}
    </Card>
  );
}

/** The picture's nodes as buttons, the most linked first, for those who do not point at a canvas. */
export function NoteList(props: {
  title?: string;
  nodes: DrawnNode[];
  selected: string | undefined;
  onSelect: (id: string) => void;
}) {
  const nodes = useMemo(() => props.nodes.toSorted((a, b) => b.weight - a.weight), [props.nodes]);
  return (
    <Card title={props.title ?? "In this picture"} aside={number(nodes.length)}>
      <Some items={nodes} first={12} class="choices">
        {({ id, label, colour }) => (
          <button
            type="button"
            aria-pressed={id === props.selected}
            onClick={() => props.onSelect(id)}
          >
            <Dot colour={colour} />
            <bdi>{label}</bdi>
          </button>
        )}
      </Some>
    </Card>
  );
}
