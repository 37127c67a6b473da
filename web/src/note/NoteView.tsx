// One note: its heading, and the tab that is chosen.

import { Lock, Waypoints } from "lucide-preact";
import { useRead } from "../api/cache";
import { api, refusalOf } from "../api/client";
import { useHasMemory, useMayWrite } from "../api/reads";
import type { Note } from "../gen/notelith/v1/note_pb";
import type { GetNoteResponse } from "../gen/notelith/v1/note_service_pb";
import { deferred } from "../parts/deferred";
import { ago, dateAndTime } from "../parts/format";
import { useTitle } from "../parts/hooks";
import { Tabs, TagChip, TypeChip } from "../parts/pieces";
import { Empty, Failure, hasFailed, Loading } from "../parts/states";
import { titleOf } from "../parts/titles";
import { param, revision, route, source, to, toGraph, toNote } from "../route";
import { Details, Fields } from "./Details";
import { draftedAs } from "./drafts";
import { Facts, useFacts } from "./Facts";
import { History } from "./History";
import { slicer } from "./links";
import { Unfiled } from "./Unfiled";

const Body = deferred(async () => (await import("./Body")).Body);
const Editor = deferred(async () => (await import("./Editor")).Editor);

export function NoteView() {
  const { ref } = route.value;
  const read = useRead(["note", ref], ({ source, asOf, signal }) =>
    api.notes.getNote({ source, ref, asOf }, { signal }),
  );
  const [mayWrite, hasMemory] = [useMayWrite(), useHasMemory()];
  const note = read.data?.note;
  useTitle(note ? titleOf(note) : ref);
  const mayOpenOnFacts = hasMemory && !!read.data && hasNoText(read.data);
  const facts = useFacts(note?.id ?? "", mayOpenOnFacts);
  const hasFacts = !!(facts.data?.facts.length || facts.data?.relations.length);
  const first = mayOpenOnFacts && hasFacts ? "Facts" : "Read";

  // An editor stays open whatever becomes of its note, since it holds the user's text.
  const isEditing = param("tab") === "edit" && mayWrite && !!note && !note.locked;
  if (hasFailed(read) && !isEditing) return <Absent name={ref} error={read.error} />;
  if (!read.data || !note || (facts.isLoading && !param("tab"))) return <Loading />;

  const names = ["Read", ...(mayWrite && !note.locked ? ["Edit"] : []), "History"];
  if (hasMemory) names.splice(1, 0, "Facts");
  const chosen = names.find((name) => name.toLowerCase() === param("tab")) ?? first;
  const link = (name: string) => to("note", { tab: name === first ? "" : name.toLowerCase() }, ref);
  return (
    <div class="page">
      <Heading got={read.data} note={note} />
      <Tabs label="This note" tabs={names.map((name) => [name, link(name), name === chosen])} />
      {chosen === "Read" && !revision.value && <Unfiled path={note.path} />}
      {chosen === "Read" && (
        <div class="with-aside">
          <div class="card sheet">
            <Fields got={read.data} />
            <Body got={read.data} />
          </div>
          <Details got={read.data} note={note} />
        </div>
      )}
      {chosen === "Facts" && <Facts subject={note} />}
      {chosen === "Edit" && <Editor note={note} />}
      {chosen === "History" && <History name={note.id} etag={note.etag} />}
    </div>
  );
}

/** Whether a note has nothing after its frontmatter but, at most, one heading. */
function hasNoText(got: GetNoteResponse): boolean {
  return /^(# .*)?$/.test(slicer(got)(got.parsed?.frontmatterSpan?.end ?? 0).trim());
}

function Heading({ got, note }: { got: GetNoteResponse; note: Note }) {
  const folders = note.path.split("/").slice(0, -1);
  const tags = [...new Set([...note.tags, ...(got.parsed?.inlineTags ?? [])])];
  // The default type gives way to those that the note lists, as it does in a filter.
  const listed = got.parsed?.listedTypes ?? [];
  const types = new Set(listed.length && note.type === "note" ? listed : [note.type, ...listed]);
  return (
    <header class="note-heading">
      <p class="path">
        {folders.map((name, depth) => (
          <a key={depth} href={to("notes", { folder: folders.slice(0, depth + 1).join("/") })}>
            {name}/
          </a>
        ))}
        {note.path.split("/").pop()}
      </p>
      <div class="heading">
        <h1 dir="auto">{titleOf(note)}</h1>
        <a class="button" href={toGraph(note)}>
          <Waypoints /> Neighbourhood
        </a>
      </div>
      <div class="chips">
        {[...types].map((type) => (
          <TypeChip key={type} type={type} />
        ))}
        {tags.slice(0, 12).map((tag) => (
          <TagChip key={tag} tag={tag} />
        ))}
        {note.locked && (
          <small>
            <Lock /> locked
          </small>
        )}
        <small title={dateAndTime(note.updateTime)}>updated {ago(note.updateTime)}</small>
      </div>
    </header>
  );
}

/** What is shown for a name that fits no note, or several. */
function Absent({ name, error }: { name: string; error: unknown }) {
  const { reason, metadata } = refusalOf(error);
  const mayWrite = useMayWrite();
  const lostId = mayWrite && reason === "NOTE_NOT_FOUND" && draftedAs(source.value, name);
  const candidates = metadata.candidates?.split("\n") ?? [];
  return (
    <div class="page">
      <header class="heading">
        <h1 dir="auto">{name}</h1>
      </header>
      {lostId ? (
        <Editor lostId={lostId} />
      ) : reason === "AMBIGUOUS_REF" ? (
        <div class="card">
          <p>Several notes have this name.</p>
          <ul class="rows">
            {candidates.map((path) => (
              <li key={path}>
                <a href={toNote({ path })}>{path}</a>
              </li>
            ))}
          </ul>
        </div>
      ) : reason === "NOTE_NOT_FOUND" ? (
        <>
          <Empty>
            No note{" "}
            {revision.value ? `had this name at revision ${revision.value}` : "has this name"}.{" "}
            <a href={to("notes", { words: name })}>Search for it</a>
            {mayWrite && (
              <>
                , or <a href={to("new", { path: name })}>create it</a>
              </>
            )}
            .
          </Empty>
          <History name={name} etag="" />
        </>
      ) : (
        <Failure error={error} />
      )}
    </div>
  );
}
