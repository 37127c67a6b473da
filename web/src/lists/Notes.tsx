// A list of notes: the hits of a search, or those of a type, a tag or a folder.

import { useRead } from "../api/cache";
import { api } from "../api/client";
import { type Filter, matching, type Named, rows } from "../api/statements";
import { TypeMatch } from "../gen/notelith/v1/note_pb";
import { currentFilter, Filters } from "../parts/Filters";
import { count, number } from "../parts/format";
import { useTitle } from "../parts/hooks";
import { NoteLink, Some } from "../parts/pieces";
import { Empty, Loaded, Notice } from "../parts/states";
import { go, param, revision, to, withParams } from "../route";

const PAGE = 100;
const ORDERS = new Map([
  ["", ["By title", "n.title"]],
  ["recent", ["Latest first", "n.updated DESC"]],
  ["links", ["Most linked first", "COUNT { (n)<--() } DESC"]],
]);

export function Notes() {
  const [words, filter] = [param("words"), currentFilter()];
  useTitle(words || filter.type || filter.tag || filter.folder || "Notes");
  return (
    <div class="page narrow">
      <header class="heading">
        <h1>{words ? `Search: ${words}` : "Notes"}</h1>
        {!words && (
          <a class="button" href={to("graph", filter)}>
            Draw these
          </a>
        )}
      </header>
      <div class="toolbar">
        <Filters />
        {!words && (
          <select
            aria-label="Order"
            value={param("order")}
            onChange={({ currentTarget }) =>
              go(withParams({ order: currentTarget.value, page: "" }))
            }
          >
            {[...ORDERS].map(([value, [name]]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
        )}
      </div>
      {words ? <Hits words={words} filter={filter} /> : <Listing filter={filter} />}
    </div>
  );
}

function Listing({ filter }: { filter: Filter }) {
  const page = Math.max(Number.parseInt(param("page"), 10) || 1, 1);
  const order = ORDERS.get(param("order"))?.[1] ?? "n.title";
  const read = useRead(["listing", filter, order, page], async (scope) => {
    const cut = `ORDER BY ${order} SKIP ${(page - 1) * PAGE} LIMIT ${PAGE}`;
    const listed = `${matching(filter)} WITH n ${cut} RETURN n, toString(date(n.updated))`;
    const [found, [total]] = await Promise.all([
      rows<[Named, string]>(scope, listed, filter),
      rows<[number]>(scope, `${matching(filter)} RETURN count(n)`, filter),
    ]);
    return { found, total: total?.[0] ?? 0 };
  });
  return (
    <Loaded read={read}>
      {({ found, total }) => (
        <div class="card">
          {!found.length && <Empty>No note fits.</Empty>}
          <ul class="rows listing">
            {found.map(([note, updated]) => (
              <li key={note.id}>
                <NoteLink note={note} />
                <small class="path">{note.path}</small>
                <small>{updated}</small>
              </li>
            ))}
          </ul>
          <footer>
            <small>
              {count(total, "note")}
              {total > PAGE && `, page ${number(page)} of ${number(Math.ceil(total / PAGE))}`}
            </small>
            {page > 1 && <a href={withParams({ page: String(page - 1) })}>Previous</a>}
            {page * PAGE < total && <a href={withParams({ page: String(page + 1) })}>Next</a>}
          </footer>
        </div>
      )}
    </Loaded>
  );
}

function Hits({ words, filter }: { words: string; filter: Filter }) {
  const read = useRead(
    ["hits", words, filter],
    ({ source, signal }) => {
      const [types, tags] = [filter.type, filter.tag].map((each) => (each ? [each] : []));
      const wanted = { types, tags, folder: filter.folder, typeMatch: TypeMatch.EXACT };
      return api.search.search({ source, query: words, limit: PAGE, filter: wanted }, { signal });
    },
    { timeless: true },
  );
  return (
    <Loaded read={read}>
      {({ hits, notices, truncated }) => (
        <>
          {revision.value && <Notice>A search finds notes as they are now.</Notice>}
          {notices.map((notice) => (
            <Notice key={notice}>{notice}</Notice>
          ))}
          <div class="card">
            {!hits.length && <Empty>No note has these words.</Empty>}
            <Some items={hits} first={20} class="rows hits">
              {(hit) => (
                <>
                  <NoteLink note={hit} /> <small class="path">{hit.path}</small>
                  <p>{marked(hit.snippet, words)}</p>
                </>
              )}
            </Some>
            {truncated && (
              <footer>
                <small>These are the best {PAGE} of more.</small>
              </footer>
            )}
          </div>
        </>
      )}
    </Loaded>
  );
}

/** The text, with a mark on each word that begins with one of the search's. */
function marked(text: string, words: string) {
  const wanted = words.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  return text.split(/([\p{L}\p{N}]+)/u).map((part, index) => {
    const fits = wanted.some((word) => part.toLowerCase().startsWith(word));
    return fits ? <mark key={index}>{part}</mark> : part;
  });
}
