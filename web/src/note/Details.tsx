// What the store read from a note: its fields, findings, tasks, observations and links.

import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { refresh } from "../api/cache";
import { api } from "../api/client";
import { useFindings, useMayWrite } from "../api/reads";
import type { Note } from "../gen/notelith/v1/note_pb";
import type { GetNoteResponse } from "../gen/notelith/v1/note_service_pb";
import type { ParsedNote, Span, Task, Value } from "../gen/notelith/v1/parsed_note_pb";
import { TaskStatus } from "../gen/notelith/v1/parsed_note_pb";
import { day } from "../parts/format";
import { Card, NoteLink, Some } from "../parts/pieces";
import { ProblemRow } from "../parts/problems";
import { Empty, Failure } from "../parts/states";
import { isLogseq } from "../parts/titles";
import { revision, toGraph } from "../route";
import { isWebAddress, isWithin, type Link, linkOf, slicer } from "./links";
import { pageProperties } from "./logseq";

// The note's heading shows these.
const IN_HEADING = ["title", "tags", "type"];

function Anchor({ link: { text, href, kind, title } }: { link: Link }) {
  const away = kind === "external" ? { target: "_blank", rel: "noopener noreferrer" } : {};
  return (
    <a class={kind} href={href} title={title} {...away}>
      {text}
    </a>
  );
}

/** Gives a function that shows a text from a span of the note, with the links that it holds. */
function useLinker(got: GetNoteResponse) {
  const slice = useMemo(() => slicer(got), [got]);
  return (text: string, span: Span | undefined): ComponentChildren => {
    if (isWebAddress(text))
      return <Anchor link={{ text, href: text, kind: "external", title: "" }} />;
    const parts: ComponentChildren[] = [];
    let rest = text;
    for (const relation of got.parsed?.relations ?? []) {
      if (!relation.span || !isWithin(relation.span, span)) continue;
      const written = slice(relation.span.start, relation.span.end);
      const at = written ? rest.indexOf(written) : -1;
      if (at < 0) continue;
      const link = linkOf(relation, written, got, revision.value !== "");
      parts.push(rest.slice(0, at), <Anchor link={link} />);
      rest = rest.slice(at + written.length);
    }
    return [...parts, rest];
  };
}

/** A note's inline fields. Those of a task, or of a Logseq block, are shown with it instead. */
function ownFields(got: GetNoteResponse) {
  const { fields, frontmatterSpan, tasks } = got.parsed as ParsedNote;
  const taskLines = new Set(tasks.map(({ line }) => line));
  if (!isLogseq(got.note?.source)) return fields.filter(({ line }) => !taskLines.has(line));
  const [slice, start] = [slicer(got), frontmatterSpan?.end ?? 0];
  const properties = pageProperties(slice(start));
  const lastLine = properties ? (slice(0, start) + properties).split("\n").length : 0;
  return fields.filter(({ line }) => line <= lastLine);
}

export function Fields({ got }: { got: GetNoteResponse }) {
  const linked = useLinker(got);
  const { frontmatter } = got.parsed as ParsedNote;
  const fields = useMemo(() => ownFields(got), [got]);

  function show(value: Value | undefined, span: Span | undefined): ComponentChildren {
    const kind = value?.kind;
    if (kind?.case === "text") return linked(kind.value, span);
    if (kind?.case === "list")
      return kind.value.values.map((each, at) => [at ? ", " : "", show(each, span)]);
    if (kind?.case !== "map") return null;
    return kind.value.entries.map((each) => (
      <div key={each.key}>
        <small>{each.key}</small> {show(each.value, span)}
      </div>
    ));
  }

  const entries = frontmatter.filter(({ key }) => !IN_HEADING.includes(key.toLowerCase()));
  const all = [
    ...entries.map(({ key, value, span }) => ({ key, shown: () => show(value, span) })),
    ...fields.map(({ key, value, span }) => ({ key, shown: () => linked(value, span) })),
  ];
  return all.length ? (
    <section aria-label="Fields">
      <Some items={all} first={16} class="fields">
        {({ key, shown }) => (
          <>
            <small>{key}</small>
            <div dir="auto">{shown()}</div>
          </>
        )}
      </Some>
    </section>
  ) : null;
}

export function Details({ got, note }: { got: GetNoteResponse; note: Note }) {
  const linked = useLinker(got);
  const isPast = revision.value !== "";
  const { warnings, tasks, observations, relations } = got.parsed as ParsedNote;
  const findings = useFindings(note.id, !isPast);
  const problems = [...((!isPast && findings.data) || []), ...warnings];
  const targets = relations.filter(
    (each) => each.target && !each.attachment && each.targetNote?.id !== note.id,
  );
  const backlinks = got.backlinks.filter((each) => each.note?.id !== note.id);
  const links = [
    ...new Map(
      targets.map((each) => [`${each.type} ${each.targetNote?.id ?? each.target}`, each]),
    ).values(),
  ];
  return (
    <aside>
      {problems.length > 0 && (
        <Card title="Findings" aside={problems.length}>
          <Some items={problems} first={5}>
            {(problem) => <ProblemRow problem={problem} />}
          </Some>
        </Card>
      )}
      {tasks.length > 0 && <Tasks note={note} tasks={tasks} linked={linked} />}
      {observations.length > 0 && (
        <Card title="Observations" aside={observations.length}>
          <Some items={observations} first={8}>
            {({ category, content, span }) => (
              <span>
                {category && <span class="category">{category}</span>} {linked(content, span)}
              </span>
            )}
          </Some>
        </Card>
      )}
      {links.length > 0 && (
        <Card title="Links" aside={links.length}>
          <Some items={links} first={10} class="rows linked">
            {(relation) => (
              <>
                {relation.targetNote ? (
                  <NoteLink note={relation.targetNote} />
                ) : (
                  <Anchor link={linkOf(relation, relation.target, got, isPast)} />
                )}
                <small>{relation.type}</small>
              </>
            )}
          </Some>
        </Card>
      )}
      <Card
        title="Backlinks"
        aside={isPast ? undefined : `${backlinks.length}${got.backlinksTruncated ? "+" : ""}`}
      >
        <Some items={backlinks} first={10} class="rows linked">
          {(backlink) => (
            <>
              {backlink.note && <NoteLink note={backlink.note} />}
              <small>{backlink.type}</small>
            </>
          )}
        </Some>
        {(isPast || got.backlinksTruncated) && (
          <p>
            <a href={toGraph(note)}>The graph has {isPast ? "those of this time" : "them all"}.</a>
          </p>
        )}
        {!isPast && !backlinks.length && <Empty>No note links here.</Empty>}
      </Card>
    </aside>
  );
}

function Tasks(props: { note: Note; tasks: Task[]; linked: ReturnType<typeof useLinker> }) {
  const { note, tasks, linked } = props;
  const mayTick = useMayWrite() && !note.locked;
  const tick = useMutation({
    mutationFn: ({ line, status }: Task) => {
      const state = { case: "done" as const, value: status !== TaskStatus.DONE };
      const edits = [{ kind: { case: "setTask" as const, value: { line, state } } }];
      return api.notes.editNote({ source: note.source, ref: note.id, etag: note.etag, edits });
    },
    onSettled: refresh,
  });
  const done = tasks.filter((task) => task.status === TaskStatus.DONE).length;
  return (
    <Card title="Tasks" aside={`${done} of ${tasks.length} done`}>
      {tick.error && <Failure error={tick.error} />}
      <Some items={tasks} first={10}>
        {(task) => (
          <label class="task">
            <input
              type="checkbox"
              checked={task.status === TaskStatus.DONE}
              indeterminate={task.status === TaskStatus.OTHER}
              disabled={!mayTick}
              onClick={(event) => {
                event.preventDefault();
                if (!tick.isPending) tick.mutate(task);
              }}
            />
            <span>
              {linked(task.text, task.span)}{" "}
              {task.dueTime && <small>due {day(task.dueTime)}</small>}
            </span>
          </label>
        )}
      </Some>
    </Card>
  );
}
