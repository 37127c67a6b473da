// What needs mending: a schema's findings, and links that reach no note.

import { TriangleAlert } from "lucide-preact";
import { type Finding, Severity } from "../gen/notelith/v1/finding_pb";
import type { UnresolvedLink } from "../gen/notelith/v1/note_pb";
import { toNote } from "../route";

/** A finding, or one of the parser's warnings. */
export type Problem = Pick<Finding, "line" | "message"> & Partial<Omit<Finding, "$typeName">>;

export function wording({ message, suggestion }: Problem): string {
  return suggestion && !message.includes(suggestion) ? `${message} (${suggestion}?)` : message;
}

function Place({ source, path, line }: { source?: string; path: string; line: number }) {
  return (
    <a class="path" href={toNote({ source, path })}>
      {line ? `${path}:${line}` : path}
    </a>
  );
}

export function ProblemRow({ problem, withPath }: { problem: Problem; withPath?: boolean }) {
  const { path, line, severity } = problem;
  // A message has names between backticks.
  const parts = wording(problem).split(/`([^`]*)`/);
  return (
    <div class={severity === Severity.ERROR ? "problem error" : "problem"}>
      <TriangleAlert />
      <div>
        {parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}{" "}
        {withPath && path ? (
          <Place {...problem} path={path} />
        ) : (
          line > 0 && <small>line {line}</small>
        )}
      </div>
    </div>
  );
}

export function UnresolvedRow({ link }: { link: UnresolvedLink }) {
  return (
    <div class="problem">
      <TriangleAlert />
      <div>
        <code>[[{link.target}]]</code> fits{" "}
        {link.candidateCount ? `${link.candidateCount} notes` : "no note"} <Place {...link} />
      </div>
    </div>
  );
}
