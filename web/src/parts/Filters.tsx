// The choice of a type, a tag and a folder, which the URL holds.

import { useRead } from "../api/cache";
import { type Counted, useTags, useTypes } from "../api/reads";
import { type Filter, rows } from "../api/statements";
import { go, param, withParams } from "../route";
import { number } from "./format";

const FOLDERS =
  "MATCH (n) WHERE n.folder <> '' RETURN n.folder, count(*) AS c ORDER BY c DESC LIMIT 5000";

export function currentFilter(): Filter {
  return { type: param("type"), tag: param("tag"), folder: param("folder") };
}

/** Adds each folder's notes to the folders above it. */
function withParents(folders: Counted[]): Counted[] {
  const totals = new Map<string, number>();
  for (const [folder, count] of folders) {
    folder.split("/").forEach((_, depth, parts) => {
      const path = parts.slice(0, depth + 1).join("/");
      totals.set(path, (totals.get(path) ?? 0) + count);
    });
  }
  return [...totals].sort(([a], [b]) => a.localeCompare(b));
}

export function Filters() {
  const folders = useRead(["folders"], async (s) => withParents(await rows<Counted>(s, FOLDERS)));
  return (
    <>
      <Choice name="type" choices={useTypes().data} />
      <Choice name="tag" choices={useTags().data} />
      <Choice name="folder" choices={folders.data} />
    </>
  );
}

function Choice({ name, choices = [] }: { name: keyof Filter; choices?: Counted[] }) {
  const chosen = param(name);
  if (!choices.length && !chosen) return null;
  return (
    <select
      aria-label={`Only this ${name}`}
      class={chosen ? "chosen" : undefined}
      value={chosen}
      onChange={({ currentTarget }) => go(withParams({ [name]: currentTarget.value, page: "" }))}
    >
      <option value="">Any {name}</option>
      {chosen && !choices.some(([value]) => value === chosen) && <option>{chosen}</option>}
      {choices.map(([value, count]) => (
        <option key={value} value={value}>
          {value} ({number(count)})
        </option>
      ))}
    </select>
  );
}
