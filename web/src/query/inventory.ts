// What the source has, and the example statements and completions that follow from it.

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { Scope } from "../api/cache";
import type { Counted } from "../api/reads";
import { name, quoted, rows } from "../api/statements";

export interface Inventory {
  labels: Counted[];
  verbs: [verb: string, count: number, from: string[], to: string[]][];
  fields: [field: string, count: number, types: string[]][];
  tags: Counted[];
  hasTasks: boolean;
}

const words = (text: string, parting: RegExp) => text.trim().split(parting);
const PROPERTIES = words(
  `title path type tags folder aliases created updated observations tasks frontmatter permalink lane
  source id`,
  /\s+/,
);
const KEYWORDS = words(
  `MATCH, OPTIONAL MATCH, WHERE, WITH, UNWIND, RETURN, DISTINCT, ORDER BY, DESC, SKIP, LIMIT, UNION,
  CALL, YIELD, AS, AND, OR, NOT, IN, IS NULL, IS NOT NULL, STARTS WITH, ENDS WITH, CONTAINS, CASE,
  WHEN, THEN, ELSE, END, EXISTS, EXPLAIN, PROFILE`,
  /,\s+/,
);
const FUNCTIONS = words(
  `count sum avg min max collect size type labels keys properties nodes relationships length
  shortestPath coalesce toString toInteger toFloat toLower toUpper split join head last date datetime
  duration any all none round`,
  /\s+/,
);
const PROCEDURES = words(
  `notes.labels notes.tags notes.verbs notes.fields notes.search notes.similar notes.unlinkedMentions
  graph.pageRank graph.components graph.strongComponents graph.communities graph.labelPropagation`,
  /\s+/,
);

export async function readInventory(scope: Scope): Promise<Inventory> {
  const [labels, verbs, fields, tags, tasks] = await Promise.all([
    rows<Counted>(scope, "CALL notes.labels()"),
    rows<Inventory["verbs"][0]>(scope, "CALL notes.verbs()"),
    rows<Inventory["fields"][0]>(
      scope,
      "CALL notes.fields() YIELD field, count, types RETURN field, count, types LIMIT 2000",
    ),
    rows<Counted>(scope, "CALL notes.tags() YIELD tag, count RETURN tag, count LIMIT 1"),
    rows(scope, "MATCH (n) WITH n LIMIT 2000 WHERE size(n.tasks) > 0 RETURN 1 LIMIT 1"),
  ]);
  return { labels, verbs, fields, tags, hasTasks: tasks.length > 0 };
}

/** Statements that have answers in this source, each with what it asks. */
export function examples({ labels, verbs, fields, tags, hasTasks }: Inventory): [string, string][] {
  const [label] = labels[0] ?? [];
  const [tag] = tags[0] ?? [];
  // The commonest verb is often that of plain links, which says the least.
  const [verb] = verbs[verbs.length > 1 && verbs[0]?.[0] === "links_to" ? 1 : 0] ?? [];
  const own = fields.filter(([field]) => !PROPERTIES.includes(field));
  const [number] =
    own.find(([, , types]) => types.every((type) => /integer|float/.test(type))) ?? [];
  const [text] = own.find(([, , types]) => types[0] === "text") ?? [];
  const found: ([string, string] | false | "" | undefined)[] = [
    label && [
      `The latest of type ${label}`,
      `MATCH (n:${name(label)})\nRETURN n, date(n.updated) AS updated\nORDER BY n.updated DESC LIMIT 25`,
    ],
    verb && [`Links by ${verb}`, `MATCH (a)-[r:${name(verb)}]->(b)\nRETURN a, r, b LIMIT 50`],
    number && [
      `The highest ${number}`,
      `MATCH (n) WHERE n.${name(number)} IS NOT NULL\nRETURN n, n.${name(number)}\nORDER BY n.${name(number)} DESC LIMIT 25`,
    ],
    text && [
      `Notes by ${text}`,
      `MATCH (n) WHERE n.${name(text)} IS NOT NULL\nRETURN n.${name(text)}, count(*) AS notes\nORDER BY notes DESC LIMIT 25`,
    ],
    tag && [
      `Tagged #${tag}`,
      `MATCH (n) WHERE ${quoted(tag)} IN n.tags\nRETURN n, n.tags LIMIT 100`,
    ],
    hasTasks && [
      "Open tasks",
      "MATCH (n) UNWIND n.tasks AS task\nWITH n, task WHERE task.status = 'open'\nRETURN task.text, task.due, n LIMIT 100",
    ],
    verb && [
      "The most central notes",
      "CALL graph.pageRank() YIELD node, score\nRETURN node, round(score, 4) AS score\nORDER BY score DESC LIMIT 20",
    ],
    ["Every field", "CALL notes.fields()"],
  ];
  return found.filter((each) => !!each);
}

/** Completes by what stands before the cursor: a label after `(n:`, a field after `n.`. */
export function complete(
  context: CompletionContext,
  inventory: Inventory | undefined,
): CompletionResult | null {
  const before = context.state.sliceDoc(0, context.pos);
  // Whole texts and comments are dropped, so a quote or slashes that remain are still open.
  const code = before.replace(/'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|\/\/.*\n/g, "_");
  if (/['"`]|\/\//.test(code)) return null;
  const word = context.matchBefore(/[\p{L}\p{N}_]*/u)?.text ?? "";
  const lead = code.slice(0, code.length - word.length);
  const counted = (all: [string, number, ...unknown[]][] = []): Completion[] =>
    all.map(([each, count]) => ({
      label: each,
      apply: name(each),
      detail: String(count),
      boost: 1,
    }));
  const plain = (all: string[]): Completion[] => all.map((label) => ({ label }));
  const offer = (options: Completion[], typed = word) => ({
    from: context.pos - typed.length,
    options,
  });

  const [, procedure] = code.match(/\bCALL\s+([\w.]*)$/i) ?? [];
  if (procedure !== undefined) return offer(plain(PROCEDURES), procedure);
  if (/-\[[^\][{]*[:|]\s*$/.test(lead)) return offer(counted(inventory?.verbs));
  if (/\(\s*[\p{L}\p{N}_]*\s*(:[^(){}]*[:|&]|:)\s*!?$/u.test(lead))
    return offer(counted(inventory?.labels));
  if (/(?<![\d.])\.$|\p{L}\d+\.$/u.test(lead) || /\([^()]*\{([^{}]*,)?\s*$/.test(lead)) {
    return offer([...counted(inventory?.fields), ...plain(PROPERTIES)]);
  }
  // A single letter is most often a variable.
  return word.length > 1 || context.explicit ? offer(plain([...KEYWORDS, ...FUNCTIONS])) : null;
}
