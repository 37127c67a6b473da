// A note's versions, what each one changed, and bringing one back.

import { useMutation } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import { refresh, useRead } from "../api/cache";
import { api, refusalOf } from "../api/client";
import { useHasWriteRole } from "../api/reads";
import type { Version } from "../gen/notelith/v1/history_service_pb";
import { ChangeKind } from "../gen/notelith/v1/note_pb";
import { kindOf } from "../lists/Changes";
import { dateAndTime } from "../parts/format";
import { Some } from "../parts/pieces";
import { Empty, Failure, Loaded } from "../parts/states";
import { go, param, toNote, withParams } from "../route";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "place" };

/** `etag` is empty for a name that no note has now, which a deleted one may have had. */
export function History({ name, etag }: { name: string; etag: string }) {
  const [pageSize, setPageSize] = useState(50);
  const read = useRead(
    ["versions", name, pageSize],
    ({ source, signal }) => api.history.listVersions({ source, ref: name, pageSize }, { signal }),
    { timeless: true },
  );
  if (!etag && (read.isPending || refusalOf(read.error).reason === "NOTE_NOT_FOUND")) return null;
  return (
    <Loaded read={read}>
      {({ versions, nextPageToken }) => {
        const [latest] = versions;
        const chosen =
          versions.find((each) => String(each.revision) === param("version")) ?? latest;
        if (!chosen || !latest) return <Empty>This note has no history.</Empty>;
        return (
          <div class="history">
            <nav class="card" aria-label="Versions">
              {versions.map((version) => (
                <a
                  key={String(version.revision)}
                  href={withParams({ version: String(version.revision) })}
                  aria-current={version === chosen ? "true" : undefined}
                >
                  <span class={`kind ${kindOf(version.kind)}`}>{kindOf(version.kind)}</span>
                  revision {String(version.revision)}
                  <small>
                    {dateAndTime(version.commitTime)}
                    {version.actor && ` · ${version.actor}`}
                  </small>
                </a>
              ))}
              {nextPageToken && (
                <button type="button" onClick={() => setPageSize(pageSize * 2)}>
                  Earlier versions
                </button>
              )}
            </nav>
            <Difference version={chosen} latest={latest} />
          </div>
        );
      }}
    </Loaded>
  );
}

function Difference({ version, latest }: { version: Version; latest: Version }) {
  const { id: ref, source, revision } = version;
  const isDeletion = version.kind === ChangeKind.DELETED;
  const mayRestore = useHasWriteRole() && (isDeletion ? version === latest : version !== latest);
  const read = useRead(
    ["difference", ref, String(revision)],
    ({ signal }) => api.history.diffVersions({ source, ref, toRevision: revision }, { signal }),
    { timeless: true },
  );
  const restore = useMutation({
    mutationFn: () =>
      api.history.restoreNote({
        source,
        ref,
        revision: isDeletion ? 0n : revision,
        etag: latest.etag,
      }),
    onSuccess: async ({ note }) => {
      await refresh();
      if (note) go(toNote(note, { revision: "" }));
    },
  });
  return (
    <section class="card" aria-label="What changed">
      <header>
        <h2>What revision {String(revision)} changed</h2>
        <div class="toolbar">
          {!isDeletion && version !== latest && (
            <a class="button" href={toNote(version, { revision: String(revision) })}>
              Read this version
            </a>
          )}
          {mayRestore && (
            <button
              type="button"
              class="primary"
              disabled={restore.isPending}
              onClick={() => restore.mutate()}
            >
              {isDeletion ? "Bring the note back" : "Restore this version"}
            </button>
          )}
        </div>
      </header>
      {restore.error && <Failure error={restore.error} />}
      {version.previousPath && (
        <p>
          Moved from <code>{version.previousPath}</code> to <code>{version.path}</code>.
        </p>
      )}
      <Loaded read={read}>
        {({ diff }) => {
          const lines = diff.replace(/\r?\n$/, "").split(/\r?\n/);
          const start = lines.findIndex((line) => line.startsWith("@@"));
          if (start < 0) return <Empty>The text stayed the same.</Empty>;
          return (
            <Some items={lines.slice(start)} first={1000} class="diff">
              {(line) => <div class={LINE_KINDS[line[0] ?? ""]}>{line}</div>}
            </Some>
          );
        }}
      </Loaded>
    </section>
  );
}
