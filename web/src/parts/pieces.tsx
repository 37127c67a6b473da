// The small parts that views are made of.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Named } from "../api/statements";
import { to, toNote } from "../route";
import { snake, useTypeColour } from "./colours";
import { number } from "./format";
import { titleOf } from "./titles";

export function Dot({ colour }: { colour: string }) {
  return <span class="dot" style={{ background: colour }} />;
}

export function NoteLink({ note }: { note: Omit<Named, "id"> }) {
  return (
    <a class="note-link" href={toNote(note)} title={`${note.path} (${note.type})`}>
      <Dot colour={useTypeColour()(note.type)} />
      <bdi>{titleOf(note)}</bdi>
    </a>
  );
}

export function TypeChip({ type, count }: { type: string; count?: number }) {
  return (
    <a class="chip" href={to("notes", { type: snake(type) })}>
      <Dot colour={useTypeColour()(type)} />
      <bdi>{type}</bdi> {count !== undefined && <small>{number(count)}</small>}
    </a>
  );
}

export function TagChip({ tag, count }: { tag: string; count?: number }) {
  return (
    <a class="chip" href={to("notes", { tag })}>
      <bdi>#{tag}</bdi> {count !== undefined && <small>{number(count)}</small>}
    </a>
  );
}

export function Card(props: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside !== undefined && <small>{props.aside}</small>}
      </header>
      {props.children}
    </section>
  );
}

/** A list that shows its first items, and more on request. */
export function Some<T>(props: {
  items: readonly T[];
  first: number;
  class?: string;
  children: (item: T) => ComponentChildren;
}) {
  const [most, setMost] = useState(props.first);
  const left = props.items.length - most;
  return (
    <ul class={props.class ?? "rows"}>
      {props.items.slice(0, most).map((item, index) => (
        <li key={index}>{props.children(item)}</li>
      ))}
      {left > 0 && (
        <li>
          <button type="button" class="quiet" onClick={() => setMost(most * 5)}>
            {number(left)} more…
          </button>
        </li>
      )}
    </ul>
  );
}

export function Tabs(props: { label: string; tabs: [string, string, boolean][] }) {
  return (
    <nav class="tabs" aria-label={props.label}>
      {props.tabs.map(([name, link, isCurrent]) => (
        <a key={name} href={link} aria-current={isCurrent ? "page" : undefined}>
          {name}
        </a>
      ))}
    </nav>
  );
}
