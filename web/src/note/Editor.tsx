// Writing a note. A save is refused if the note has changed meanwhile, and the two are merged.

import { markdownKeymap, markdownLanguage } from "@codemirror/lang-markdown";
import { yamlFrontmatter } from "@codemirror/lang-yaml";
import { keymap } from "@codemirror/view";
import { useMutation } from "@tanstack/preact-query";
import { useMemo, useState } from "preact/hooks";
import { refresh, useRead } from "../api/cache";
import { api, refusalOf, unless } from "../api/client";
import { useMayWrite } from "../api/reads";
import { Severity } from "../gen/notelith/v1/finding_pb";
import type { Note } from "../gen/notelith/v1/note_pb";
import type { EditNoteResponse, WriteNoteResponse } from "../gen/notelith/v1/note_service_pb";
import { CodeEditor } from "../parts/CodeEditor";
import { useSettled, useTitle } from "../parts/hooks";
import { Card, Some } from "../parts/pieces";
import { type Problem, ProblemRow, wording } from "../parts/problems";
import { Empty, Failure, Notice } from "../parts/states";
import { go, param, route, source, to, toNote } from "../route";
import {
  CONFLICT,
  type Draft,
  draftedAs,
  hasConflict,
  keepDraft,
  loadDraft,
  merged,
  withEndsOf,
  withPlainEnds,
} from "./drafts";
import { Unfiled } from "./Unfiled";

const MARKDOWN = [yamlFrontmatter({ content: markdownLanguage }), keymap.of(markdownKeymap)];

const NOTICES = {
  resumed: "This is the draft that you had not saved.",
  lost: "Its note has been deleted or moved, and this is the draft that you had not saved.",
  merged:
    "Somebody changed this note while you were writing, so nothing was saved. Their changes are " +
    "now merged with yours below. Look it over, and save again.",
  deleted: "This note was deleted while you were writing. Save again to create it anew.",
};

function draftOf({ path, content, etag }: Draft["base"]): Draft {
  return { text: withPlainEnds(content), base: { path, content, etag } };
}

function fileName(typed: string): string {
  return /\.(md|markdown|mdx)$/i.test(typed.trim()) ? typed.trim() : `${typed.trim()}.md`;
}

/** Stores a draft, or with `validateOnly` only asks what the schema would say. */
function write(
  draft: Draft,
  note: Note | undefined,
  validateOnly: boolean,
  signal?: AbortSignal,
): Promise<WriteNoteResponse | EditNoteResponse> {
  const { path, content, etag } = draft.base;
  const text = withEndsOf(content, draft.text);
  const common = { source: source.peek(), etag: validateOnly ? "" : etag, validateOnly };
  // An edit keeps a note's encoding and its byte order mark, which a write of text would not.
  if (note?.data.length && etag && content && !validateOnly) {
    const edits = [
      { kind: { case: "findReplace" as const, value: { find: content, replace: text } } },
    ];
    return api.notes.editNote({ ...common, ref: note.id, edits }, { signal });
  }
  const body = { case: "content" as const, value: text };
  return api.notes.writeNote(
    { ...common, path: fileName(path), body, createOnly: !etag },
    { signal },
  );
}

export function NewNote() {
  useTitle("New note");
  return (
    <div class="page">
      <header class="heading">
        <h1>New note</h1>
      </header>
      {useMayWrite() ? (
        <Editor />
      ) : (
        <Empty>Notes cannot be written with this token, or in the past.</Empty>
      )}
    </div>
  );
}

/** The id that a note's draft is kept by. It is an earlier note's if that one had the path. */
function draftIdOf({ id, path }: Note): string {
  return loadDraft(`${source.value} ${id}`) ? id : (draftedAs(source.value, path) ?? id);
}

/** Edits a note, a new one, or with `lostId` the draft of one that is no longer there. */
export function Editor({ note, lostId }: { note?: Note; lostId?: string }) {
  const [id] = useState(() => (note ? draftIdOf(note) : lostId));
  const name = `${source.value} ${id ?? `new ${param("path")}`}`;
  const [draft, setDraft] = useState(
    () => loadDraft(name) ?? draftOf(note ?? { path: param("path"), content: "", etag: "" }),
  );
  const [notice, setNotice] = useState(() =>
    loadDraft(name) ? NOTICES[lostId ? "lost" : "resumed"] : "",
  );
  const hasChanged = (now: Draft) => now.text !== withPlainEnds(now.base.content);
  const hasPath = draft.base.path.trim() !== "";

  function update(change: (last: Draft) => Draft) {
    setDraft((last) => {
      const next = change(last);
      keepDraft(name, hasChanged(next) ? { ...next, ref: route.peek().ref } : null);
      return next;
    });
  }

  function leave(link: string) {
    keepDraft(name, null);
    go(link, { replace: true });
  }

  async function catchUp(ref: string) {
    const asked = api.notes.getNote({ source: source.peek(), ref, noteOnly: true });
    const theirs = (await unless(["NOTE_NOT_FOUND"], asked))?.note;
    setNotice(theirs ? NOTICES.merged : NOTICES.deleted);
    update(({ text, base }) =>
      theirs
        ? { ...draftOf(theirs), text: merged(text, base.content, theirs.content) }
        : { text, base: { path: base.path, content: "", etag: "" } },
    );
  }

  const save = useMutation({
    mutationFn: async (sent: Draft) => {
      const clashes = sent.base.etag ? ["STALE_ETAG", "NOTE_NOT_FOUND"] : [];
      const saved = (await unless(clashes, write(sent, note, false)))?.note;
      if (!saved) return catchUp(note?.id ?? id ?? "");
      await refresh();
      leave(toNote(saved));
    },
  });
  const isConflicted = hasConflict(draft.text);
  function submit() {
    if (!hasPath || save.isPending) return;
    if (!isConflicted || confirm("The text still has conflict markers. Save it with them?"))
      save.mutate(draft);
  }

  const settled = useSettled(draft, 400);
  const checked = useRead(
    ["draft", settled.base.path, settled.text],
    async ({ signal }): Promise<Problem[]> => {
      try {
        const { findings, warnings } = await write(settled, note, true, signal);
        return [...findings, ...warnings.map(({ line, message }) => ({ line, message }))];
      } catch (error) {
        const { reason, message, findings } = refusalOf(error);
        if (!reason) throw error;
        return findings.length ? findings : [{ line: 0, message, severity: Severity.ERROR }];
      }
    },
    { enabled: settled.base.path.trim() !== "", once: true },
  ).data;
  const marks = useMemo(
    () =>
      (checked ?? [])
        .filter((each) => each.line)
        .map((each) => ({
          line: each.line,
          message: wording(each),
          isError: each.severity === Severity.ERROR,
        })),
    [checked],
  );

  return (
    <div class="with-aside">
      <div class="stack">
        {notice && <Notice>{notice}</Notice>}
        {isConflicted && (
          <Notice>
            Where you both changed the same lines, both versions are kept between{" "}
            <code>{CONFLICT.start}</code> and <code>{CONFLICT.end}</code>.
          </Notice>
        )}
        {hasPath && <Unfiled path={fileName(draft.base.path)} />}
        {save.error && <Failure error={save.error} />}
        <div class="toolbar">
          {!draft.base.etag && (
            <input
              class="grow"
              aria-label="Path"
              placeholder="The note's name, such as ideas/Garden"
              value={draft.base.path}
              onInput={({ currentTarget: { value } }) =>
                update((last) => ({ ...last, base: { ...last.base, path: value } }))
              }
            />
          )}
          <button
            type="button"
            class="primary"
            disabled={!hasPath || save.isPending}
            onClick={submit}
          >
            Save
          </button>
          <button
            type="button"
            onClick={() => {
              const agrees = !hasChanged(draft) || confirm("Throw away what you have written?");
              if (agrees) leave(note ? toNote(note) : to(""));
            }}
          >
            {hasChanged(draft) ? "Discard" : "Cancel"}
          </button>
          <small>
            <kbd>Ctrl</kbd> <kbd>S</kbd> saves
          </small>
        </div>
        <div class="tall">
          <CodeEditor
            label="The note's text"
            text={draft.text}
            marks={marks}
            extensions={MARKDOWN}
            onChange={(text) => update((last) => ({ ...last, text }))}
            onSubmit={submit}
          />
        </div>
      </div>
      <aside>
        <Card title="Findings" aside={checked?.length}>
          <Some items={checked ?? []} first={10}>
            {(problem) => <ProblemRow problem={problem} />}
          </Some>
          {!checked?.length && (
            <Empty>
              {hasPath ? "None so far." : "Name the note, and it is checked as you type."}
            </Empty>
          )}
        </Card>
      </aside>
    </div>
  );
}
