// What a statement returned: a table that sorts, a graph, its plan, and CSV.

import { ArrowDown, ArrowUp, Download } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { useRead } from "../api/cache";
import type { QueryValue } from "../gen/notelith/v1/note_pb";
import type {
  QueryPlanStep,
  QueryRow,
  RunQueryResponse,
} from "../gen/notelith/v1/query_service_pb";
import { draw, groupsOf } from "../graph/groups";
import { Picture } from "../graph/Picture";
import { among, MOST_NOTES } from "../graph/subgraphs";
import { useTypeColour } from "../parts/colours";
import { count, number } from "../parts/format";
import { NoteLink, Tabs } from "../parts/pieces";
import { Empty, Failure, Loading, Notice } from "../parts/states";
import { go, param, source, toNote, withParams } from "../route";
import { csvOf, graphParts, numberOf, sorted, textOf } from "./values";

const FIRST_ROWS = 200;
const LONGEST_CELL = 600;

function download(text: string): void {
  // Without the byte order mark, Excel would not read it as UTF-8.
  const href = URL.createObjectURL(new Blob(["\uFEFF", text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "results.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function Results({ reply, seconds }: { reply: RunQueryResponse; seconds: number }) {
  // `-2` is the second column, descending.
  const order = Number.parseInt(param("sort"), 10) || 0;
  const rows = useMemo(
    () => (order ? sorted(reply.rows, Math.abs(order) - 1, order < 0) : reply.rows),
    [reply, order],
  );
  const parts = useMemo(() => graphParts(reply.rows), [reply]);
  const isDrawn = param("as") === "graph" && parts.ids.length > 0;
  return (
    <section class="card stack" aria-label="Results">
      <div class="toolbar">
        {parts.ids.length > 0 && (
          <Tabs
            label="Show as"
            tabs={[
              ["Table", withParams({ as: "" }), !isDrawn],
              ["Graph", withParams({ as: "graph" }), isDrawn],
            ]}
          />
        )}
        <small class="grow">
          {count(rows.length, "row")} in {number(Math.round(seconds * 1000))} ms, at revision{" "}
          {String(reply.revision)}
        </small>
        {rows.length > 0 && (
          <button type="button" onClick={() => download(csvOf(reply.columns, rows))}>
            <Download /> CSV
          </button>
        )}
      </div>
      {reply.truncated && (
        <Notice>
          There are more rows than these. <code>notelith query --csv</code> gives them all.
        </Notice>
      )}
      {reply.plan.length > 0 && <Plan steps={reply.plan} />}
      {isDrawn && <Drawn parts={parts} />}
      {!isDrawn && rows.length > 0 && <Table columns={reply.columns} rows={rows} order={order} />}
      {!rows.length && !reply.plan.length && <Empty>Nothing matches.</Empty>}
    </section>
  );
}

function Cell({ value }: { value: QueryValue }) {
  const { kind } = value;
  if (kind.case === "note") return <NoteLink note={kind.value} />;
  if (kind.case === "relationship") return <span class="category">{kind.value.type}</span>;
  if (kind.case === "path") {
    const { notes, relationships } = kind.value;
    return notes.map((note, at) => {
      const next = relationships[at];
      const arrow = next && (next.fromId === note.id ? ` ${next.type} → ` : ` ← ${next.type} `);
      return [<NoteLink key="note" note={note} />, <small key="verb">{arrow}</small>];
    });
  }
  if (kind.case === "list" && kind.value.values.length <= 50) {
    return kind.value.values.map((each, at) => [at ? ", " : "", <Cell key={at} value={each} />]);
  }
  const text = textOf(value, "title");
  if (!kind.case) return <small>null</small>;
  return <bdi>{text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text}</bdi>;
}

function Table({ columns, rows, order }: { columns: string[]; rows: QueryRow[]; order: number }) {
  const [most, setMost] = useState(FIRST_ROWS);
  const shown = rows.slice(0, most);
  const aligned = columns.map((_, at) =>
    shown.some(({ values }) => values[at] && numberOf(values[at]) !== undefined)
      ? "number"
      : undefined,
  );
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map((column, at) => {
              const own = Math.abs(order) === at + 1 ? Math.sign(order) : 0;
              const next = own < 0 ? "" : String(own ? -order : at + 1);
              const said = own ? (own > 0 ? "ascending" : "descending") : undefined;
              return (
                <th key={column} class={aligned[at]} aria-sort={said}>
                  <button
                    type="button"
                    onClick={() => go(withParams({ sort: next }), { replace: true })}
                  >
                    {column} {own > 0 ? <ArrowUp /> : own < 0 && <ArrowDown />}
                  </button>
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>
          {shown.map((row, index) => (
            <tr key={index}>
              {row.values.map((value, at) => (
                <td key={at} class={aligned[at]}>
                  <Cell value={value} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > most && (
        <button type="button" class="quiet" onClick={() => setMost(most * 5)}>
          {number(rows.length - most)} more…
        </button>
      )}
    </div>
  );
}

/** The returned notes, with the returned relationships, or else with all the links among them. */
function Drawn({ parts: { ids, relationships } }: { parts: ReturnType<typeof graphParts> }) {
  const read = useRead(["among", ids], (scope) => among(scope, ids.slice(0, MOST_NOTES)), {
    once: true,
  });
  const typeColour = useTypeColour();
  const [selected, select] = useState<string | undefined>(undefined);
  const drawing = useMemo(() => {
    const { notes = [], edges = [] } = read.data ?? {};
    const returned = new Set(
      relationships.map((each) => `${each.fromId} ${each.toId} ${each.type}`),
    );
    const kept = edges.filter(
      ({ from, to, label }) => !returned.size || returned.has(`${from} ${to} ${label}`),
    );
    return draw(
      { notes, edges: kept, isCut: false },
      groupsOf(notes, "type", typeColour),
      [],
      new Set(),
    );
  }, [read.data, relationships, typeColour]);
  const note = (id: string | undefined) => read.data?.notes.find((each) => each.id === id);
  const chosen = note(selected);
  return (
    <div class="tall">
      <Picture
        name={`${source.value} ${param("statement")}`}
        noun="note"
        drawing={drawing}
        selected={selected}
        onSelect={select}
        onOpen={(id) => go(toNote(note(id) ?? { path: id }))}
      >
        {read.isPending && <Loading />}
        {read.error && <Failure error={read.error} />}
        {ids.length > MOST_NOTES && (
          <Notice>These are the first {number(MOST_NOTES)} notes.</Notice>
        )}
        {chosen && (
          <div class="card">
            <NoteLink note={chosen} />
          </div>
        )}
      </Picture>
    </div>
  );
}

function Plan({ steps }: { steps: QueryPlanStep[] }) {
  return (
    <ol class="plan" aria-label="Plan">
      {steps.map(({ depth, operator, detail, rows, seconds, estimatedRows }, index) => (
        <li key={index} style={{ paddingLeft: `${depth * 1.5}rem` }}>
          <b>{operator}</b> {detail}{" "}
          <small>
            {rows === undefined
              ? estimatedRows !== undefined && `about ${count(Math.round(estimatedRows), "row")}`
              : `${count(rows, "row")}, ${((seconds ?? 0) * 1000).toFixed(1)} ms`}
          </small>
        </li>
      ))}
    </ol>
  );
}
