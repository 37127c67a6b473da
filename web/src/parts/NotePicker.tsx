// A search box that offers notes as one types.

import { Search } from "lucide-preact";
import { useId, useState } from "preact/hooks";
import { useRead } from "../api/cache";
import { api, refusalOf } from "../api/client";
import type { Named } from "../api/statements";
import { SearchMode } from "../gen/notelith/v1/search_service_pb";
import { useTypeColour } from "./colours";
import { useSettled } from "./hooks";
import { Dot } from "./pieces";
import { titleOf } from "./titles";

export function NotePicker(props: {
  label: string;
  shortcut?: string;
  onPick: (note: Named) => void;
  /** What Enter does when no note is chosen. Without it, the first is. */
  onSearch?: (words: string) => void;
}) {
  const id = useId();
  const colourOf = useTypeColour();
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(-1);
  const [hasFocus, setHasFocus] = useState(false);
  const words = useSettled(text.trim(), 80);
  const found = useRead(
    ["suggestions", words],
    ({ source, signal }) => {
      // The last word may be unfinished. It stands whole too, so that an exact name comes first.
      const last = words.match(/[\p{L}\p{N}]+$/u)?.[0];
      const query = last ? `${words} ${last}*` : words;
      return api.search.search({ source, query, limit: 8, mode: SearchMode.KEYWORD }, { signal });
    },
    { enabled: words !== "", timeless: true },
  );
  const hits = found.data?.hits ?? [];
  const isOpen = hasFocus && text.trim() !== "" && (!!found.data || found.isError);

  function finish(note: Named | undefined) {
    if (note) props.onPick(note);
    else if (text.trim()) props.onSearch?.(text.trim());
    setText("");
    setChosen(-1);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step) setChosen(((chosen + 1 + step + hits.length + 1) % (hits.length + 1)) - 1);
    else if (event.key === "Escape") setText("");
    else if (event.key !== "Enter") return;
    else if (chosen >= 0 || props.onSearch) finish(hits[chosen]);
    else if (words === text.trim() && !found.isFetching && hits[0]) finish(hits[0]);
    event.preventDefault();
  }

  return (
    <div class="picker">
      <Search />
      <input
        role="combobox"
        aria-label={props.label}
        aria-expanded={isOpen}
        aria-controls={id}
        aria-activedescendant={isOpen && chosen >= 0 ? `${id}-${chosen}` : undefined}
        placeholder={props.label}
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={({ currentTarget }) => {
          setText(currentTarget.value);
          setChosen(-1);
        }}
        onKeyDown={onKeyDown}
        onFocus={() => setHasFocus(true)}
        onBlur={() => setHasFocus(false)}
      />
      {props.shortcut && !hasFocus && <kbd>{props.shortcut}</kbd>}
      {isOpen && (
        <div class="options" id={id} role="listbox" aria-label="Notes that fit">
          {hits.map((hit, index) => (
            <div
              key={hit.id}
              id={`${id}-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === chosen}
              onMouseDown={(event) => {
                event.preventDefault();
                finish(hit);
              }}
            >
              <Dot colour={colourOf(hit.type)} />
              <bdi>{titleOf(hit)}</bdi>
              <small>{hit.path}</small>
            </div>
          ))}
          {!hits.length && <p>{found.error ? refusalOf(found.error).message : "No note fits."}</p>}
        </div>
      )}
    </div>
  );
}
