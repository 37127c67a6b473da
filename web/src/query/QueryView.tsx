// The editor for statements. The one that was run is in the URL.

import { acceptCompletion, autocompletion, closeBrackets } from "@codemirror/autocomplete";
import { StreamLanguage } from "@codemirror/language";
import { cypher } from "@codemirror/legacy-modes/mode/cypher";
import { keymap, placeholder } from "@codemirror/view";
import { useQuery } from "@tanstack/preact-query";
import { Play, Square } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { cache, reading, useRead } from "../api/cache";
import { refusalOf } from "../api/client";
import { run } from "../api/statements";
import type { QueryNotice } from "../gen/notelith/v1/query_service_pb";
import { CodeEditor, type Mark } from "../parts/CodeEditor";
import { useSettled, useTitle } from "../parts/hooks";
import { Card } from "../parts/pieces";
import { Empty, Failure, Loaded, Loading, Notice } from "../parts/states";
import { go, param, to, withParams } from "../route";
import { complete, examples, readInventory } from "./inventory";
import { Results } from "./Results";

const MOST_ROWS = 50_000;
const NO_MARKS: Mark[] = [];

/** The marks for a statement's notices, or for its error. `shift` lines stood before its own. */
function marksOf(notices: QueryNotice[], error: unknown, shift: number): Mark[] {
  const { message, metadata } = refusalOf(error);
  const place = { line: Number(metadata.line), column: Number(metadata.column) };
  const cause = message.replace(/^.*?line \d+, column \d+: /, "");
  const all = error
    ? [{ ...place, message: cause, isError: true }]
    : notices.map((n) => ({ ...n, isError: false }));
  return all.filter(({ line }) => line > 0).map((mark) => ({ ...mark, line: mark.line - shift }));
}

export function QueryView() {
  useTitle("Query");
  const statement = param("statement");
  const [text, setText] = useState(statement);
  useLayoutEffect(() => setText(statement), [statement]);

  const inventory = useRead(["inventory"], readInventory, { timeless: true });
  const known = useRef(inventory.data);
  known.current = inventory.data;
  const extensions = useMemo(
    () => [
      StreamLanguage.define(cypher),
      closeBrackets(),
      autocompletion({ override: [(context) => complete(context, known.current)], icons: false }),
      keymap.of([{ key: "Tab", run: acceptCompletion }]),
      placeholder("MATCH (n) RETURN n LIMIT 25"),
    ],
    [],
  );

  const asked = reading(
    ["statement", statement],
    async (scope) => {
      const began = performance.now();
      const reply = await run(scope, statement, { maxRows: MOST_ROWS });
      return { reply, seconds: (performance.now() - began) / 1000 };
    },
    { enabled: statement !== "", once: true },
  );
  // Not kept, so that coming back to a statement gives today's answer.
  const result = useQuery({ ...asked, gcTime: 0 });

  // While it is typed, a statement is only planned.
  const settled = useSettled(text, 500);
  const planned = useRead(
    ["plan", settled],
    (scope) => {
      const unprefixed = settled.replace(/^\s*(EXPLAIN|PROFILE)\b/i, (word) =>
        word.replace(/\S/g, " "),
      );
      return run(scope, `EXPLAIN\n${unprefixed}`).then(
        ({ notices }) => marksOf(notices, null, 1),
        (error) => marksOf([], error, 1),
      );
    },
    { enabled: settled.trim() !== "" && settled !== statement, timeless: true, once: true },
  );
  const ofResult = useMemo(
    () => marksOf(result.data?.reply.notices ?? [], result.error, 0),
    [result.data, result.error],
  );
  const isPlanned = settled === text && text.trim() !== "" && !planned.isPlaceholderData;
  const marks = text === statement ? ofResult : (isPlanned && planned.data) || NO_MARKS;

  function submit() {
    if (text === statement && text) void result.refetch();
    else if (text.trim()) go(withParams({ statement: text, sort: "" }));
  }

  return (
    <div class="page wide with-aside">
      <div class="stack">
        <header class="heading">
          <h1>Query</h1>
          <small>
            <kbd>Ctrl</kbd> <kbd>Enter</kbd> runs
          </small>
          {result.isFetching ? (
            <button type="button" onClick={() => cache.cancelQueries({ queryKey: asked.queryKey })}>
              <Square /> Stop
            </button>
          ) : (
            <button type="button" class="primary" onClick={submit}>
              <Play /> Run
            </button>
          )}
        </header>
        <CodeEditor
          label="Statement"
          text={text}
          marks={marks}
          extensions={extensions}
          onChange={setText}
          onSubmit={submit}
        />
        {text !== statement &&
          marks.map(({ line, column, message }) => (
            <small key={message} role="status">
              Line {line}, column {column}: {message}
            </small>
          ))}
        {result.isFetching ? (
          <Loading>Running…</Loading>
        ) : result.error ? (
          <Failure error={result.error} />
        ) : result.data ? (
          <>
            {result.data.reply.notices.map(({ message }) => (
              <Notice key={message}>{message}</Notice>
            ))}
            <Results {...result.data} />
          </>
        ) : (
          <Empty>{statement ? "Stopped." : "Write a statement, or begin with an example."}</Empty>
        )}
      </div>
      <aside>
        <Card title="Examples">
          <Loaded read={inventory}>
            {(found) => (
              <ul class="rows">
                {examples(found).map(([title, example]) => (
                  <li key={title}>
                    <a href={to("query", { statement: example })}>{title}</a>
                  </li>
                ))}
              </ul>
            )}
          </Loaded>
        </Card>
      </aside>
    </div>
  );
}
