// The schema as a picture, and the lists of what does not fit it.

import { useState } from "preact/hooks";
import { useRead } from "../api/cache";
import { api } from "../api/client";
import {
  MOST_FINDINGS,
  useFindings,
  useMayWrite,
  useStore,
  useUnresolvedLinks,
} from "../api/reads";
import { useTitle } from "../parts/hooks";
import { NoteLink, Some, Tabs } from "../parts/pieces";
import { ProblemRow, UnresolvedRow } from "../parts/problems";
import { Empty, Loaded, Notice } from "../parts/states";
import { param, revision, to } from "../route";
import { TypePicture } from "./TypePicture";

const PAGE = 200;
const TABS = [
  ["", "Types", TypePicture],
  ["findings", "Findings", Findings],
  ["links", "Unresolved links", UnresolvedLinks],
  ["orphans", "Unlinked notes", Orphans],
] as const;

export function SchemaView() {
  // The picture counts every note, so it is not for a token that is limited to some lanes.
  const tabs = TABS.slice(useStore().data?.token?.lanes.length ? 1 : 0);
  const [chosen, title, Tab] = tabs.find(([tab]) => tab === param("tab")) ?? tabs[0] ?? TABS[0];
  useTitle(title);
  return (
    <div class={chosen ? "workbench listed" : "workbench"}>
      <div class="toolbar">
        <h1>Schema</h1>
        {revision.value && <small>as it is now</small>}
        <Tabs
          label="Schema"
          tabs={tabs.map(([tab, name]) => [name, to("schema", { tab }), tab === chosen])}
        />
      </div>
      {chosen ? (
        <section class="card" aria-label={title}>
          <Tab />
        </section>
      ) : (
        <Tab />
      )}
    </div>
  );
}

function More({ onClick }: { onClick: () => void }) {
  return (
    <button type="button" class="quiet" onClick={onClick}>
      More…
    </button>
  );
}

function Findings() {
  return (
    <Loaded read={useFindings()}>
      {(findings) => (
        <>
          {!findings.length && <Empty>Every note fits its schema.</Empty>}
          <Some items={findings} first={MOST_FINDINGS}>
            {(problem) => <ProblemRow problem={problem} withPath />}
          </Some>
          {findings.length === MOST_FINDINGS && (
            <Notice>
              These are the first {MOST_FINDINGS}. <code>notelith validate</code> lists them all.
            </Notice>
          )}
        </>
      )}
    </Loaded>
  );
}

function UnresolvedLinks() {
  const [size, setSize] = useState(PAGE);
  const mayWrite = useMayWrite();
  return (
    <Loaded read={useUnresolvedLinks(size)}>
      {({ links, nextPageToken }) => (
        <>
          {!links.length && <Empty>Every link reaches its note.</Empty>}
          <Some items={links} first={Infinity} class="rows linked">
            {(link) => (
              <>
                <UnresolvedRow link={link} />
                {mayWrite && !link.candidateCount && (
                  <a href={to("new", { path: link.target })}>Create</a>
                )}
              </>
            )}
          </Some>
          {nextPageToken && <More onClick={() => setSize(size * 2)} />}
        </>
      )}
    </Loaded>
  );
}

function Orphans() {
  const [pageSize, setPageSize] = useState(PAGE);
  const read = useRead(
    ["orphans", pageSize],
    ({ source, signal }) => api.graph.listOrphans({ source, pageSize }, { signal }),
    { timeless: true },
  );
  return (
    <Loaded read={read}>
      {({ notes, nextPageToken }) => (
        <>
          {!notes.length && <Empty>A link joins every note to another.</Empty>}
          <Some items={notes} first={Infinity} class="rows linked">
            {(note) => (
              <>
                <NoteLink note={note} /> <small class="path">{note.path}</small>
              </>
            )}
          </Some>
          {nextPageToken && <More onClick={() => setPageSize(pageSize * 2)} />}
        </>
      )}
    </Loaded>
  );
}
