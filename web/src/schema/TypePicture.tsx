// The source's types as a graph, with the verbs and aliases that join them.

import { useMemo } from "preact/hooks";
import { useRead } from "../api/cache";
import { api } from "../api/client";
import type { Counted } from "../api/reads";
import { name, plain, run } from "../api/statements";
import type { GetTypeGraphResponse, TypeEdge } from "../gen/notelith/v1/pack_service_pb";
import { Picture } from "../graph/Picture";
import type { Drawing } from "../graph/painter";
import { NoteList } from "../graph/panels";
import { GREY, useTypeColour } from "../parts/colours";
import { number } from "../parts/format";
import { Card, Some, TypeChip } from "../parts/pieces";
import { Empty, Loaded, Notice } from "../parts/states";
import { go, param, source, withParams } from "../route";

const ANY = "*";

/** One arrow for each pair of types, named after its commonest verbs. */
function drawingOf(
  { types, edges }: GetTypeGraphResponse,
  all: boolean,
  colourOf: (type: string) => string,
): Drawing {
  const shown = types.filter((type) => all || type.noteCount);
  const names = new Set([...shown.map(({ name }) => name), ...(all ? [ANY] : [])]);
  const pairs = new Map<string, TypeEdge[]>();
  for (const edge of edges.toSorted((a, b) => b.linkCount - a.linkCount)) {
    const isShown =
      names.has(edge.fromType) && names.has(edge.toType) && (all || edge.linkCount || !edge.verb);
    const key = `${edge.fromType}\n${edge.toType}`;
    if (isShown) pairs.set(key, [...(pairs.get(key) ?? []), edge]);
  }
  const arrows = [...pairs.values()].flatMap(([first, ...others]) => {
    const label = `${first?.verb || "alias of"}${others.length ? ` +${others.length}` : ""}`;
    return first ? [{ from: first.fromType, to: first.toType, label }] : [];
  });
  const most = Math.max(...shown.map(({ noteCount }) => noteCount), 1);
  // Notes may have only an alias of their type, such as its plural.
  const spellings = (type: string) => [
    type,
    ...edges.filter((e) => !e.verb && e.fromType === type).map((e) => e.toType),
  ];
  const nodes = shown.map(({ name, noteCount }) => ({
    id: name,
    label: noteCount ? `${name} · ${number(noteCount)}` : name,
    colour:
      (noteCount &&
        spellings(name)
          .map(colourOf)
          .find((each) => each !== GREY)) ||
      GREY,
    weight: (56 * noteCount) / most,
  }));
  if (arrows.some(({ from, to }) => from === ANY || to === ANY)) {
    nodes.push({ id: ANY, label: "any type", colour: GREY, weight: 0 });
  }
  return { nodes, edges: arrows };
}

export function TypePicture() {
  const read = useRead(
    ["type graph"],
    ({ source, signal }) => api.packs.getTypeGraph({ source }, { signal }),
    {
      timeless: true,
    },
  );
  return <Loaded read={read}>{(graph) => <Types graph={graph} />}</Loaded>;
}

function Types({ graph }: { graph: GetTypeGraphResponse }) {
  const [all, colourOf] = [param("all") !== "", useTypeColour()];
  const drawing = useMemo(() => drawingOf(graph, all, colourOf), [graph, all, colourOf]);
  const chosen = graph.types.find(({ name }) => name === param("type"));
  const select = (type: string | undefined) => go(withParams({ type }), { replace: true });
  return (
    <>
      <Picture
        name={`${source.value} types ${all}`}
        noun="type"
        drawing={drawing}
        selected={chosen?.name}
        onSelect={select}
        onOpen={select}
      >
        {!drawing.nodes.length && <Notice>No note has a type yet.</Notice>}
      </Picture>
      <aside>
        <Card title="Pack" aside={graph.pack?.version}>
          <p>{graph.pack?.name}</p>
          <label>
            <input
              type="checkbox"
              checked={all}
              onChange={() => go(withParams({ all: all ? "" : "yes" }))}
            />{" "}
            Show what no note uses
          </label>
          <p>
            <small>
              A note counts here under its own type, and under each that it lists, as in Logseq's{" "}
              <code>type::</code>. Elsewhere, one that lists types is not counted as a plain note.
            </small>
          </p>
        </Card>
        {chosen && (
          <About key={chosen.name} type={chosen.name} isDeclared={chosen.primitive !== ""} />
        )}
        <NoteList title="Types" nodes={drawing.nodes} selected={chosen?.name} onSelect={select} />
      </aside>
    </>
  );
}

function About({ type, isDeclared }: { type: string; isDeclared: boolean }) {
  const read = useRead(
    ["type", type],
    async (scope) => {
      const { source, signal } = scope;
      const labels = `MATCH (n:${name(type)}) RETURN n.type, count(*) AS notes ORDER BY notes DESC`;
      const [explained, ...replies] = await Promise.all([
        isDeclared ? api.packs.explainType({ source, type }, { signal }) : undefined,
        run(scope, labels),
        run(scope, "CALL notes.fields($type)", { texts: { type } }),
      ]);
      const [types = [], fields = []] = replies.map(({ rows }) =>
        rows.map((row) => row.values.map(plain)),
      );
      return {
        explained,
        types: types as Counted[],
        fields: fields as [string, number, string[]][],
      };
    },
    { timeless: true },
  );
  return (
    <section class="card stack" aria-label="Selected type" aria-live="polite">
      <h2 class="name">{type}</h2>
      <Loaded read={read}>
        {({ explained, types, fields }) => (
          <>
            {types.length > 0 && <small>The notes that a filter for it finds</small>}
            <Some items={types} first={6} class="chips">
              {([each, count]) => <TypeChip type={each} count={count} />}
            </Some>
            {!fields.length && <Empty>No note gives it a field.</Empty>}
            <Some items={fields} first={10} class="rows linked">
              {([field, count, types]) => (
                <>
                  <span>{field}</span>
                  <small>
                    {types.join(", ")} · {number(count)}
                  </small>
                </>
              )}
            </Some>
            {explained ? (
              <details>
                <summary>What the pack says</summary>
                <Some items={explained.sentences} first={20}>
                  {(sentence) => sentence.replaceAll("`", "")}
                </Some>
              </details>
            ) : (
              <Notice>The pack does not declare this type.</Notice>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}
