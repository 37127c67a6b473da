// The warning that a note has no file in its source's folder, or would get none.

import { useFolder } from "../api/reads";
import { Notice } from "../parts/states";
import { isLogseq } from "../parts/titles";

/** What a folder skips this path as. Its ignore files are not in the store, so are not known. */
function skippedAs(path: string): string {
  if (/(^|\/)\.[^/]*\//.test(path)) return "folders whose names start with a dot";
  if (/(^|\/)\.[_#][^/]*$/.test(path)) return "files whose names start with ._ or .#";
  return isLogseq() && path.startsWith("logseq/") ? "Logseq's own folder" : "";
}

export function Unfiled({ path }: { path: string }) {
  const [folder, skipped] = [useFolder(), skippedAs(path)];
  if (!folder) return null;
  if (!skipped) {
    const held = folder.held.find((sentence) => names(sentence, path));
    return held ? <Notice>The folder's last sync says: {held}</Notice> : null;
  }
  return (
    <Notice>
      A note at this path gets no file in {folder.path}, and is kept only in the store: syncing
      skips {skipped}.
    </Notice>
  );
}

function names(sentence: string, path: string): boolean {
  const spaced = (text: string) => ` ${text.replace(/[(),:;'"]/g, " ")} `;
  return spaced(sentence).includes(spaced(path));
}
