// The page's frame, and the choice of a view.

import { Unplug } from "lucide-preact";
import type { ComponentType } from "preact";
import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { tokenWanted } from "../api/cache";
import { follow, isConnected } from "../api/live";
import { useStore } from "../api/reads";
import { GraphView } from "../graph/GraphView";
import { Home } from "../home/Home";
import { Changes } from "../lists/Changes";
import { Notes } from "../lists/Notes";
import { NoteView } from "../note/NoteView";
import { deferred } from "../parts/deferred";
import { Empty, Failure, Loading } from "../parts/states";
import { go, revision, route, source, to, validDay, withParams } from "../route";
import { SchemaView } from "../schema/SchemaView";
import { Header } from "./Header";
import { SignIn } from "./SignIn";
import { TimeBar } from "./TimeBar";

const VIEWS = new Map<string, ComponentType>([
  ["", Home],
  ["notes", Notes],
  ["note", NoteView],
  ["new", deferred(async () => (await import("../note/Editor")).NewNote)],
  ["graph", GraphView],
  ["query", deferred(async () => (await import("../query/QueryView")).QueryView)],
  ["schema", SchemaView],
  ["changes", Changes],
]);

export function App() {
  return tokenWanted.value ? <SignIn /> : <Frame />;
}

function Frame() {
  const store = useStore();
  const [wantsTime, setWantsTime] = useState(false);
  const main = useRef<HTMLElement>(null);
  const { view, ref, params } = route.value;
  const place = `${source.value}/${view}/${ref}`;
  const isPast = revision.value !== "" || validDay.value !== "";

  const firstRevision = useRef<bigint | undefined>(undefined);
  firstRevision.current ??= store.data?.status.revision;
  const seen = firstRevision.current;
  useEffect(() => (seen === undefined ? undefined : follow(seen)), [seen]);

  // With no source named, open on one that the token reaches and that has notes.
  const filled = store.data?.sources.filter((each) => each.noteCount) ?? [];
  const sources = filled.length ? filled : (store.data?.sources ?? []);
  const isAstray = !view && !params.has("source") && !sources.some(({ name }) => name === "main");
  const better = isAstray ? sources[0]?.name : undefined;
  useEffect(() => {
    if (better) go(withParams({ source: better }), { replace: true });
  }, [better]);

  // A new view is a new page to a keyboard and to a screen reader.
  useEffect(() => {
    if (place && !main.current?.contains(document.activeElement)) main.current?.focus();
  }, [place]);

  function toggleTime() {
    if (isPast) go(withParams({ revision: "", at: "" }));
    setWantsTime(!wantsTime && !isPast);
  }

  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Header showsTime={wantsTime || isPast} toggleTime={toggleTime} />
      {!isConnected.value && (
        <div class="banner" role="alert">
          <Unplug /> Disconnected, and trying again. What you see may be out of date.
        </div>
      )}
      {(wantsTime || isPast) && store.data && <TimeBar status={store.data.status} />}
      <main key={place} ref={main} tabIndex={-1}>
        {store.data && !better ? (
          <View />
        ) : (
          <div class="page">
            {store.error ? <Failure error={store.error} retry={store.refetch} /> : <Loading />}
          </div>
        )}
      </main>
    </>
  );
}

function View() {
  const [error, retry] = useErrorBoundary();
  const Chosen = VIEWS.get(route.value.view);
  if (Chosen && !error) return <Chosen />;
  return (
    <div class="page">
      {error ? (
        <Failure error={error} retry={retry} />
      ) : (
        <Empty>
          There is no such page. <a href={to("")}>Go to the start.</a>
        </Empty>
      )}
    </div>
  );
}
