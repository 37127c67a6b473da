// The first screen: what the source holds, what has changed, and what needs mending.

import { useRead } from "../api/cache";
import { api } from "../api/client";
import {
  MOST_FINDINGS,
  useChanges,
  useFindings,
  useFolder,
  useMayWrite,
  useTags,
  useTypes,
  useUnresolvedLinks,
} from "../api/reads";
import { type Named, rows } from "../api/statements";
import { ChangeRow } from "../lists/Changes";
import { count, number } from "../parts/format";
import { useTitle } from "../parts/hooks";
import { Card, NoteLink, Some, TagChip, TypeChip } from "../parts/pieces";
import { ProblemRow, UnresolvedRow } from "../parts/problems";
import { Empty, Failure, hasFailed, Loaded, Notice } from "../parts/states";
import { isLogseq, titleOf } from "../parts/titles";
import { revision, source, to, toGraph } from "../route";

const MOST_LINKED = `
  MATCH (n) WITH n, COUNT { (n)<--() } AS links WHERE links > 0
  RETURN n, links ORDER BY links DESC LIMIT 10`;
const MOST_COUNTED = 100;

export function Home() {
  useTitle(source.value);
  const mayWrite = useMayWrite();
  const total = useRead(["total"], (scope) => rows<[number]>(scope, "MATCH (n) RETURN count(n)"));
  const held = useFolder()?.held ?? [];
  const notes = total.data?.[0]?.[0];
  return (
    <div class="page">
      <header class="heading">
        <h1>{source.value}</h1>
        {notes !== undefined && <p>{count(notes, "note")}</p>}
        {!!notes && (
          <a class="button" href={to("graph")}>
            See the whole graph
          </a>
        )}
      </header>
      {held.map((sentence) => (
        <Notice key={sentence}>The folder's last sync says: {sentence}</Notice>
      ))}
      {hasFailed(total) ? (
        <Failure error={total.error} retry={total.refetch} />
      ) : notes !== 0 ? (
        // Its reads start at once. It is shown later, so that a missing source is said only once.
        <div hidden={total.isPending}>
          <Overview />
        </div>
      ) : revision.value ? (
        <Empty>This source had no notes at revision {revision.value}.</Empty>
      ) : (
        <Empty>
          This source has no notes yet. <code>notelith explore DIR</code> opens a folder of them.{" "}
          {mayWrite && <a href={to("new")}>Or write the first one here.</a>}
        </Empty>
      )}
    </div>
  );
}

function Overview() {
  const linked = useRead(["linked"], (scope) => rows<[Named, number]>(scope, MOST_LINKED));
  const [types, tags, changes] = [useTypes(), useTags(), useChanges(6)];
  return (
    <div class="columns">
      <div>
        <Card title="Most linked">
          <Loaded read={linked}>
            {(found) => (found.length ? <Ranking found={found} /> : <Empty>No links yet.</Empty>)}
          </Loaded>
        </Card>
        <Card title="Recent changes" aside={<a href={to("changes")}>All</a>}>
          <Loaded read={changes}>
            {(reply) => (
              <Some items={reply.changes} first={6}>
                {(change) => <ChangeRow change={change} most={2} />}
              </Some>
            )}
          </Loaded>
        </Card>
      </div>
      <div>
        <Card title="Types">
          <Loaded read={types}>
            {(found) => (
              <Some items={found} first={16} class="chips">
                {([type, count]) => <TypeChip type={type} count={count} />}
              </Some>
            )}
          </Loaded>
          {isLogseq() && (
            <small>
              A page counts under each type in its <code>type::</code>, and otherwise as a note.
            </small>
          )}
        </Card>
        <Card title="Tags">
          <Loaded read={tags}>
            {(found) =>
              found.length ? (
                <Some items={found} first={16} class="chips">
                  {([tag, count]) => <TagChip tag={tag} count={count} />}
                </Some>
              ) : (
                <Empty>No note has a tag.</Empty>
              )
            }
          </Loaded>
        </Card>
        {/* Validation reads every note, so it waits for the cards that are quick. */}
        <Mending validates={!linked.isPending && !tags.isPending} />
      </div>
    </div>
  );
}

function Ranking({ found }: { found: [Named, number][] }) {
  const most = found[0]?.[1] ?? 1;
  return (
    <ol class="ranking">
      {found.map(([note, links]) => (
        <li key={note.id}>
          <NoteLink note={note} />
          <a href={toGraph(note)} aria-label={`${count(links, "link")}: draw ${titleOf(note)}`}>
            <span class="bar">
              <span style={{ width: `${(100 * links) / most}%` }} />
            </span>
            <small>{number(links)}</small>
          </a>
        </li>
      ))}
    </ol>
  );
}

function Mending({ validates }: { validates: boolean }) {
  const [links, findings] = [useUnresolvedLinks(MOST_COUNTED), useFindings("", validates)];
  const orphans = useRead(
    ["orphans", MOST_COUNTED],
    ({ source, signal }) => api.graph.listOrphans({ source, pageSize: MOST_COUNTED }, { signal }),
    { timeless: true, enabled: validates },
  );
  const tallies: [string, string, number | undefined, boolean][] = [
    ["unresolved link", "links", links.data?.links.length, !!links.data?.nextPageToken],
    ["finding", "findings", findings.data?.length, findings.data?.length === MOST_FINDINGS],
    ["unlinked note", "orphans", orphans.data?.notes.length, !!orphans.data?.nextPageToken],
  ];
  return (
    <Card title="Needs mending">
      <div class="tallies">
        {tallies.map(([noun, tab, found, hasMore]) => (
          <a key={tab} href={to("schema", { tab })} class={found ? "some" : undefined}>
            <b>{found === undefined ? "…" : `${number(found)}${hasMore ? "+" : ""}`}</b>
            {` ${noun}${found === 1 ? "" : "s"}`}
          </a>
        ))}
      </div>
      {[links, findings, orphans].filter(hasFailed).map((read, index) => (
        <Failure key={index} error={read.error} retry={read.refetch} />
      ))}
      <ul class="rows">
        {findings.data?.slice(0, 3).map((problem, index) => (
          <li key={`finding ${index}`}>
            <ProblemRow problem={problem} withPath />
          </li>
        ))}
        {links.data?.links.slice(0, 3).map((link, index) => (
          <li key={index}>
            <UnresolvedRow link={link} />
          </li>
        ))}
      </ul>
    </Card>
  );
}
