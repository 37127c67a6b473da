// A Logseq page as Markdown. Its outline is not CommonMark's: every `- ` starts a block at any
// indent, so a list under a heading would be read as code.

const PAGE_PROPERTIES =
  /\s*(?:- +)?[^\s:`[(]+::(?:[ \t].*)?(?:\r?\n[ \t]*[^\s:`[(]+::(?:[ \t].*)?)*$/my;
const HIDDEN_PROPERTY = /^\s*(id|collapsed|heading|logseq\.order-list-type)::( |$)/i;
const CODE_START = /^\s*(?:(`{3,})[^`]*$|(~{3,})|#\+BEGIN_(SRC|EXAMPLE|QUERY|EXPORT|COMMENT)\b)/i;
const FENCE = "~".repeat(12);

/** The lines at the top of a body that hold the page's own properties. Empty if it has none. */
export function pageProperties(body: string): string {
  PAGE_PROPERTIES.lastIndex = 0;
  return PAGE_PROPERTIES.exec(body)?.[0] ?? "";
}

/** A body without the page's properties, or those that Logseq hides, and with regular indents. */
export function asMarkdown(body: string): string {
  const lines: string[] = [];
  /** The indents of the blocks that are open, the outermost first. */
  let open: number[] = [];
  let code: { end: string; isFenced: boolean } | undefined;
  for (const written of body.slice(pageProperties(body).length).split(/\r\n?|\n/)) {
    const indent = written.search(/[^ \t]|$/);
    const isBlock = !code && /^-( |$)/.test(written.slice(indent));
    if (isBlock) open = [...open.filter((each) => each < indent), indent];
    else if (!code && !indent && written) open = [];
    const margin = open.length ? (open.at(-1) ?? 0) + 2 : 0;
    let text = written.slice(isBlock ? margin : Math.min(indent, margin));
    if (code) {
      if (text.trimStart().toUpperCase().startsWith(code.end)) {
        if (!code.isFenced) text = FENCE;
        code = undefined;
      }
    } else if (HIDDEN_PROPERTY.test(text)) {
      if (!isBlock) continue;
      text = "";
    } else {
      const [, ticks, tildes, word] = text.match(CODE_START) ?? [];
      const end = ticks ?? tildes ?? (word && `#+END_${word.toUpperCase()}`);
      if (end) code = { end, isFenced: !word };
      if (word) text = FENCE;
    }
    // A bare `-` would make a heading of the line above it.
    if (isBlock) lines.push(`${"  ".repeat(open.length - 1)}- ${text.trimStart() || "&nbsp;"}`);
    else lines.push("  ".repeat(open.length) + text);
  }
  return lines.join("\n");
}
