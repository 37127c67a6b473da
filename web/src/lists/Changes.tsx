// The source's revisions, the latest first.

import { useState } from "preact/hooks";
import { useChanges } from "../api/reads";
import type { Change } from "../gen/notelith/v1/history_service_pb";
import { ChangeKind } from "../gen/notelith/v1/note_pb";
import { ago, dateAndTime, number } from "../parts/format";
import { useTitle } from "../parts/hooks";
import { Empty, Loaded } from "../parts/states";
import { titleOf } from "../parts/titles";
import { to, toNote } from "../route";

const PAGE = 50;

export function kindOf(kind: ChangeKind): string {
  return ChangeKind[kind].toLowerCase();
}

export function ChangeRow({ change, most }: { change: Change; most: number }) {
  const revision = String(change.revision);
  const shown = change.versions.filter((version) => version.path).slice(0, most);
  const left = change.versionCount - shown.length;
  return (
    <div class="change">
      <div>
        {shown.map((version) => (
          <div key={version.id}>
            <span class={`kind ${kindOf(version.kind)}`}>{kindOf(version.kind)}</span>
            <a href={toNote(version, { tab: "history", version: revision, revision: "" })}>
              {titleOf(version) || version.path}
            </a>
          </div>
        ))}
        {left > 0 && shown.length > 0 && <small>and {number(left)} more</small>}
        {!shown.length && (
          <span>{change.operation.replace(/(?<=.)[A-Z]/g, (c) => ` ${c.toLowerCase()}`)}</span>
        )}
      </div>
      <small>
        <time title={dateAndTime(change.commitTime)}>{ago(change.commitTime)}</time>
        <br />
        {change.actor && `${change.actor} · `}
        <a href={to("", { revision })} title="See the source as it was then">
          revision {revision}
        </a>
      </small>
    </div>
  );
}

export function Changes() {
  useTitle("Changes");
  const [size, setSize] = useState(PAGE);
  return (
    <div class="page narrow">
      <header class="heading">
        <h1>Changes</h1>
      </header>
      <Loaded read={useChanges(size)}>
        {({ changes, nextPageToken }) => (
          <div class="card">
            {!changes.length && <Empty>Nothing has changed yet.</Empty>}
            <ul class="rows">
              {changes.map((change) => (
                <li key={String(change.revision)}>
                  <ChangeRow change={change} most={5} />
                </li>
              ))}
            </ul>
            {nextPageToken && (
              <button type="button" onClick={() => setSize(size * 2)}>
                Earlier changes
              </button>
            )}
          </div>
        )}
      </Loaded>
    </div>
  );
}
