/** A folder's settings files, which the server turns into a dialect and rules for what to skip. */

import { closeSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { create } from "@bufbuild/protobuf";
import { messageOf, NotelithError } from "./errors.js";
import {
  type FailedFile,
  type InspectFolderResponse,
  InspectFolderResponseSchema,
  WarningSchema,
} from "./gen/v1.js";
import type { ImportOptions } from "./importing.js";
import type { Services } from "./services.js";
import { unreadable } from "./tree.js";

const VAULT_FOLDER = ".obsidian";
const FILES = [
  ".obsidian/app.json",
  ".obsidian/templates.json",
  ".obsidian/plugins/templater-obsidian/data.json",
  "logseq/config.edn",
];
// One byte over the server's limit, so that it can tell a file that is too large.
const READ_BYTES = (256 << 10) + 1;

/** Asks the server for the folder's marks and skip rules. */
export async function inspectFolder(
  { note }: Services,
  root: string,
  { source = "", signal }: ImportOptions,
): Promise<InspectFolderResponse> {
  try {
    return await note.inspectFolder({ source, ...readSettings(root) }, { signal });
  } catch (error) {
    if (!(error instanceof NotelithError) || error.code !== "UNIMPLEMENTED") throw error;
    // The server is from before dialects, and would refuse these files.
    const skipRules = [{ pattern: "\\.mdx$", ignoreCase: true }];
    return create(InspectFolderResponseSchema, { skipRules });
  }
}

/** The patterns of the skip rules. One that JavaScript cannot read joins the warnings. */
export function patternsOf({ skipRules, warnings }: InspectFolderResponse): RegExp[] {
  return skipRules.flatMap(({ pattern, ignoreCase }) => {
    try {
      return new RegExp(pattern, ignoreCase ? "i" : "");
    } catch (error) {
      const message = `/${pattern}/ skips nothing (${messageOf(error)})`;
      warnings.push(create(WarningSchema, { message }));
      return [];
    }
  });
}

function readSettings(root: string) {
  const settings: { path: string; data?: Uint8Array }[] = [];
  const failed: FailedFile[] = [];
  for (const path of [VAULT_FOLDER, ...FILES]) {
    try {
      const status = statSync(join(root, path));
      if (path === VAULT_FOLDER) {
        if (status.isDirectory()) settings.push({ path });
      } else if (status.isFile()) {
        settings.push({ path, data: readStart(join(root, path)) });
      }
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== "ENOENT" && code !== "ENOTDIR") failed.push(unreadable(path, error));
    }
  }
  return { settings, unreadable: failed };
}

function readStart(path: string): Uint8Array {
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.alloc(READ_BYTES);
    return buffer.subarray(0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}
