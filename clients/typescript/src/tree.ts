/** Walks a folder, and finds the same note files as `notelith import` does. */

import {
  type Dirent,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { join, sep } from "node:path";
import { getSystemErrorMap } from "node:util";
import ignore, { type Ignore } from "ignore";
import { failure } from "./batches.js";
import { messageOf } from "./errors.js";
import type { FailedFile } from "./gen/v1.js";

/** A note's path from the root, or a place that could not be looked at. */
type Found = string | FailedFile;

/** One ignore file, and the folder that its patterns start from. */
interface Rules {
  readonly prefix: string;
  readonly patterns: Ignore;
}

interface Folder {
  /** Its path from the root with a slash at the end, or nothing for the root. */
  readonly prefix: string;
  readonly realPath: string;
  readonly parent: Folder | undefined;
  /** Those of `.gitignore` and of `.notelithignore`, the nearest first. */
  readonly git: readonly Rules[];
  readonly own: readonly Rules[];
  /** The dialect's rules, or none if a `!` of ours names this folder or one above it. */
  readonly skipped: readonly RegExp[];
}

const NOTE_NAME = /.\.(md|markdown|mdx)$/is;
// macOS keeps a file's attributes in `._name`, and Emacs its lock in `.#name`.
const HIDDEN_FILE = /^\.[_#]/;

export function causeOf(error: unknown): string {
  const { errno = 0 } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
}

export function unreadable(path: string, error: unknown): FailedFile {
  return failure(path, causeOf(error), "UNREADABLE_NOTE");
}

/** Enters each real folder once, however many links lead to it. */
export class Tree {
  readonly #entered = new Set<string>();
  /** Links to folders, which wait so that a folder goes by its own name if it has one here. */
  readonly #links: { parent: Folder; name: string }[] = [];
  readonly #skipped: readonly RegExp[];

  /** `skipped` are a dialect's rules, which are searched for in the paths of files. */
  constructor(skipped: readonly RegExp[]) {
    this.#skipped = skipped;
  }

  /** Throws only if the root itself cannot be listed. */
  *walk(realRoot: string): Generator<Found, void> {
    yield* this.#enter("", realRoot, undefined);
    for (const { parent, name } of this.#links) {
      try {
        const realPath = realpathSync.native(join(parent.realPath, name));
        if (isWithin(parent, realPath)) throw new Error("a symbolic link makes a loop");
        yield* this.#enter(`${parent.prefix}${name}/`, realPath, parent);
      } catch (error) {
        yield unreadable(parent.prefix + name, error);
      }
    }
  }

  *#enter(prefix: string, realPath: string, parent: Folder | undefined): Generator<Found, void> {
    if (this.#entered.has(realPath)) return;
    const entries = readdirSync(realPath, { withFileTypes: true });
    // Which of two links to a folder is followed must not depend on the file system.
    entries.sort((a, b) => (a.name < b.name ? -1 : 1));
    this.#entered.add(realPath);
    const git = (parent?.git ?? []).map((outer) => admitting(outer, prefix));
    const own = (parent?.own ?? []).map((outer) => admitting(outer, prefix));
    const files = { ".gitignore": git, ".notelithignore": own };
    for (const [name, rules] of Object.entries(files)) {
      if (!entries.some((entry) => entry.name === name)) continue;
      try {
        rules.unshift({ prefix, patterns: readPatterns(join(realPath, name)) });
      } catch (error) {
        yield unreadable(prefix + name, error);
      }
    }
    const isBroughtBack = verdict(parent?.own ?? [], prefix) === false;
    const skipped = isBroughtBack ? [] : (parent?.skipped ?? this.#skipped);
    const folder = { prefix, realPath, parent, git, own, skipped };
    for (const entry of entries) {
      const path = prefix + entry.name;
      try {
        const kind = classify(folder, entry, path);
        if (kind === "note") yield path;
        else if (kind === "link") this.#links.push({ parent: folder, name: entry.name });
        else if (kind === "folder")
          yield* this.#enter(`${path}/`, join(realPath, entry.name), folder);
      } catch (error) {
        yield unreadable(path, error);
      }
    }
  }
}

function classify(
  folder: Folder,
  entry: Dirent,
  path: string,
): "note" | "folder" | "link" | "other" {
  const { name } = entry;
  let target: Dirent | Stats | undefined;
  let trouble: NodeJS.ErrnoException | undefined;
  try {
    target = entry.isSymbolicLink() ? statSync(join(folder.realPath, name)) : entry;
  } catch (error) {
    trouble = error as NodeJS.ErrnoException;
  }
  const isFolder = target?.isDirectory();
  if (isFolder ? name.startsWith(".") : HIDDEN_FILE.test(name)) return "other";
  if (isIgnored(folder, isFolder ? `${path}/` : path)) return "other";
  if (!isFolder && !NOTE_NAME.test(name)) {
    // A link that loops, or that may not be followed, could be a folder of notes.
    if (trouble && trouble.code !== "ENOENT" && !name.startsWith(".")) throw trouble;
    return "other";
  }
  if (trouble) throw trouble;
  // Node replaces the bytes that it cannot decode, and the name then leads nowhere.
  if (name.includes("\uFFFD") && !existsSync(join(folder.realPath, name))) {
    throw new Error("the name is not valid UTF-8");
  }
  if (isFolder) return entry.isSymbolicLink() ? "link" : "folder";
  if (!target?.isFile()) throw new Error("not a regular file");
  return "note";
}

function isWithin(folder: Folder | undefined, realPath: string): boolean {
  if (!folder) return false;
  return (
    join(folder.realPath, sep).startsWith(join(realPath, sep)) || isWithin(folder.parent, realPath)
  );
}

function isIgnored({ git, own, skipped }: Folder, path: string): boolean {
  const isSkipped = () => !path.endsWith("/") && skipped.some((pattern) => pattern.test(path));
  return verdict(own, path) ?? (verdict(git, path) || isSkipped());
}

/** Whether the nearest file that names the path ignores it. */
function verdict(rules: readonly Rules[], path: string): boolean | undefined {
  for (const { prefix, patterns } of rules) {
    const { ignored, unignored } = patterns.test(path.slice(prefix.length));
    if (ignored || unignored) return ignored;
  }
  return undefined;
}

function noPatterns(): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true });
}

function readPatterns(file: string): Ignore {
  // Opening a pipe of that name would wait for ever.
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return noPatterns();
  const bytes = readFileSync(file);
  const mark = bytes.toString("hex", 0, 2);
  const encoding = mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8";
  return noPatterns().add(new TextDecoder(encoding).decode(bytes));
}

/**
 * The library ignores all that is under a folder which it ignores. But a stronger ignore file may
 * have let that folder back in, and then each file in it is judged by its own name.
 */
function admitting(rules: Rules, prefix: string): Rules {
  const path = prefix.slice(rules.prefix.length);
  if (!rules.patterns.ignores(path)) return rules;
  const exception = `!/${path.replace(/[\\*?[\]]/g, "\\$&")}`;
  return { ...rules, patterns: noPatterns().add(rules.patterns).add(exception) };
}
