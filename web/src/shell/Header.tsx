import { History, LogOut, Moon, Plus, Sun } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { setToken } from "../api/client";
import { useMayWrite, useStore } from "../api/reads";
import { NotePicker } from "../parts/NotePicker";
import { Tabs } from "../parts/pieces";
import { go, route, source, to, toGraph, toNote } from "../route";
import { isDark, toggleTheme } from "./theme";

const PLACES = {
  Notes: "notes",
  Graph: "graph",
  Query: "query",
  Schema: "schema",
  Changes: "changes",
};

function searchOnSlash(event: KeyboardEvent): void {
  const [target] = event.composedPath() as HTMLElement[];
  const isTyping = target?.isContentEditable || target?.matches?.("input, select");
  const isCommand = event.ctrlKey || event.metaKey;
  if (isCommand ? event.key === "k" : event.key === "/" && !isTyping) {
    event.preventDefault();
    document.querySelector<HTMLElement>(".top input")?.focus();
  }
}

function signOut(): void {
  setToken("");
  // Drafts and cached notes belong to whoever had the token.
  sessionStorage.clear();
  location.reload();
}

export function Header(props: { showsTime: boolean; toggleTime: () => void }) {
  const store = useStore().data;
  const mayWrite = useMayWrite();
  const { view } = route.value;
  const names = [...new Set([...(store?.sources.map(({ name }) => name) ?? []), source.value])];
  const theme = isDark.value ? "Light theme" : "Dark theme";

  useEffect(() => {
    addEventListener("keydown", searchOnSlash);
    return () => removeEventListener("keydown", searchOnSlash);
  }, []);

  return (
    <header class="top">
      <a class="brand" href={to("")} aria-label="Notelith: the start">
        <img src="icon.svg" alt="" width={26} height={26} />
        <span>Notelith</span>
      </a>
      {names.length > 1 && (
        <select
          aria-label="Source"
          value={source.value}
          onChange={({ currentTarget }) => {
            const stays = Object.values(PLACES).includes(view);
            go(to(stays ? view : "", { source: currentTarget.value, at: "" }));
          }}
        >
          {names.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <Tabs
        label="Views"
        tabs={Object.entries(PLACES).map(([name, place]) => [name, to(place), place === view])}
      />
      <NotePicker
        label="Search"
        shortcut="/"
        onPick={(note) => go(view === "graph" ? toGraph(note) : toNote(note))}
        onSearch={(words) => go(to("notes", { words }))}
      />
      <div class="tools">
        {mayWrite && (
          <a class="button" href={to("new")} aria-label="New note">
            <Plus /> <span>New</span>
          </a>
        )}
        <button
          type="button"
          aria-label="Time"
          aria-pressed={props.showsTime}
          onClick={props.toggleTime}
        >
          <History /> <span>Time</span>
        </button>
        <button type="button" class="icon" aria-label={theme} title={theme} onClick={toggleTheme}>
          {isDark.value ? <Sun /> : <Moon />}
        </button>
        {store?.token && (
          <button type="button" aria-label="Sign out" title="Sign out" onClick={signOut}>
            <LogOut /> <span>{store.token.name}</span>
          </button>
        )}
      </div>
    </header>
  );
}
