// From a note's Markdown to elements that are safe to show.
//
// Notes are written by agents and strangers. So the sanitiser keeps only text and its structure:
// no class, id, style or form, with which a note could pose as the page. Links and all else that
// the page adds are made afterwards, from elements and never from markup.

import DOMPurify from "dompurify";
import MarkdownIt from "markdown-it";
import footnotes from "markdown-it-footnote";
import type { GetNoteResponse } from "../gen/notelith/v1/note_service_pb";
import { LinkForm, type ParsedNote } from "../gen/notelith/v1/parsed_note_pb";
import { isLogseq } from "../parts/titles";
import { decoded, to, toNote } from "../route";
import { isWebAddress, type Link, linkOf, slicer } from "./links";
import { asMarkdown } from "./logseq";

const TAGS = `a abbr b blockquote br caption code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i
  img ins kbd li mark ol p pre q s small span strong sub summary sup table tbody td tfoot th thead
  tr u ul`.split(/\s+/);
const ATTRIBUTES = ["href", "src", "alt", "title", "start", "colspan", "rowspan", "open"];
// While the Markdown is read, each link is its number between two characters of private use.
const PLACEHOLDER = /\uE000(\d+)\uE001/g;
const PLACEHOLDER_START = /\uE000/g;

const markdown = new MarkdownIt({ html: true, linkify: true }).use(footnotes as never);
markdown.linkify.set({ fuzzyLink: false });
markdown.renderer.rules.footnote_anchor = () => "";

// The tags that HTML lets go unclosed.
const NEEDS_NO_END = /^(br|BR|hr|HR|img|IMG|wbr|p|li|dd|dt|td|th|tr|tbody|thead|tfoot|col)$/;

/** Markdown as HTML. A tag that is never closed, as in `List<String>`, is text. */
function htmlOf(text: string, breaks: boolean): string {
  const closed = new Set(Array.from(text.matchAll(/<\/([a-z][\w-]*)/gi), ([, name]) => name));
  const { rules } = markdown.set({ breaks }).renderer;
  rules.html_inline = rules.html_block = (tokens, at) =>
    (tokens[at]?.content ?? "").replace(/<([a-z][\w-]*)/gi, (start, name) =>
      closed.has(name) || NEEDS_NO_END.test(name) ? start : `&lt;${name}`,
    );
  return markdown.render(text);
}

/** Renders a note's body, or its first `mostBytes`. */
export function render(got: GetNoteResponse, isPast: boolean, mostBytes: number): DocumentFragment {
  const parsed = got.parsed as ParsedNote;
  const slice = slicer(got);
  const prose = (from: number, to: number) => slice(from, to).replace(PLACEHOLDER_START, "\uFFFD");
  const links: Link[] = [];
  let [text, at] = ["", parsed.frontmatterSpan?.end ?? 0];
  const relations = parsed.relations.toSorted(
    (a, b) => (a.span?.start ?? 0) - (b.span?.start ?? 0),
  );
  for (const relation of relations) {
    const { start = 0, end = 0 } = relation.span ?? {};
    if (start < at || end > mostBytes) continue;
    const link = linkOf(relation, slice(start, end), got, isPast);
    if (relation.form === LinkForm.MARKDOWN) link.text = withoutMarkup(link.text);
    text += `${prose(at, start)}\uE000${links.push(link) - 1}\uE001`;
    at = end;
  }
  text += prose(at, Math.max(at, mostBytes));

  const html = isLogseq(got.note?.source) ? htmlOf(asMarkdown(text), true) : htmlOf(text, false);
  // The fragment's document loads nothing. Images are dealt with before it joins the page's.
  const body =
    DOMPurify.sanitize(html, {
      ALLOWED_TAGS: TAGS,
      ALLOWED_ATTR: ATTRIBUTES,
      ALLOW_DATA_ATTR: false,
      ALLOW_ARIA_ATTR: false,
      RETURN_DOM_FRAGMENT: true,
    }) ?? new DocumentFragment();
  for (const anchor of body.querySelectorAll("a")) confine(anchor, got.note?.path ?? "");
  for (const image of body.querySelectorAll("img")) withhold(image);
  decorate(body, parsed);
  replaceText(body, PLACEHOLDER, "", ([, index]) => {
    const link = links[Number(index)];
    return link ? anchorOf(link) : "";
  });
  const [first] = body.children;
  if (first?.matches("h1") && first.textContent?.trim() === parsed.title) first.remove();
  return body;
}

function withoutMarkup(label: string): string {
  const tokens = markdown.parseInline(label, {})[0]?.children ?? [];
  const isMarkup = label.includes("</");
  return (
    tokens
      .map(({ type, content }) =>
        type === "html_inline" && (isMarkup || /^<(br|img)\b/i.test(content)) ? "" : content,
      )
      .join("") || label
  );
}

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  text: string,
) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function anchorOf({ text, href, kind, title }: Link): HTMLAnchorElement {
  const anchor = Object.assign(element("a", kind, text), { title });
  if (href) anchor.href = href;
  if (kind === "external") Object.assign(anchor, { target: "_blank", rel: "noopener noreferrer" });
  return anchor;
}

/** Lets a link lead only to the web, to a note or to a heading, and never to the page's own views. */
function confine(anchor: HTMLAnchorElement, from: string): void {
  const href = anchor.getAttribute("href") ?? "";
  let link: Link | undefined;
  if (isWebAddress(href)) link = { text: "", href, kind: "external", title: href };
  else if (/^#(?!fn\d)|^[^:#?/][^:#?]*\.(md|markdown|mdx)(#|$)/i.test(href)) {
    const url = new URL(href, `file:///${from.split("/").map(encodeURIComponent).join("/")}`);
    const [path, heading] = [decoded(url.pathname.slice(1)), decoded(url.hash.slice(1))];
    link = { text: "", href: toNote({ path }, { heading }), kind: "internal", title: path };
  }
  const made = link ? anchorOf({ ...link, text: "" }) : document.createElement("span");
  // Moving the children would adopt them into the page's document, where an image loads.
  const inert = anchor.ownerDocument.adoptNode(made);
  inert.append(...anchor.childNodes);
  anchor.replaceWith(inert);
}

/** Turns an image into a link to it, unless the note itself holds its bytes. */
function withhold(image: HTMLImageElement): void {
  const address = image.getAttribute("src") ?? "";
  if (/^data:image\/(png|jpeg|gif|webp)[;,]/.test(address)) return;
  const name = image.alt.replace(PLACEHOLDER, "") || address.split("/").pop() || "image";
  const isRemote = isWebAddress(address) && !image.closest("a");
  const title = isRemote ? `Not loaded. This opens ${address}` : "Not loaded";
  const link = anchorOf({
    text: name,
    href: isRemote ? address : undefined,
    kind: "external",
    title,
  });
  link.className = "image";
  image.replaceWith(link);
}

/** Marks what Markdown lacks: tasks, observations, callouts, highlights and tags. */
function decorate(body: DocumentFragment, parsed: ParsedNote): void {
  const categories = new Set(parsed.observations.map((each) => each.category));
  for (const block of body.querySelectorAll("li, blockquote")) {
    const start = (block.querySelector(":scope > p") ?? block).firstChild;
    const [whole, word = ""] = (start?.nodeValue ?? "").match(/^\[([^\]]+)\][+-]?(?=\s|$)/) ?? [];
    const isCallout = block.matches("blockquote") && word.startsWith("!");
    const isTask = block.matches("li") && [...word].length === 1 && !categories.has(word);
    if (!start?.nodeValue || !whole || !(isCallout || isTask || categories.has(word))) continue;
    start.nodeValue = start.nodeValue.slice(whole.length) || " ";
    if (isTask) block.className = "task";
    start.before(
      isTask
        ? element("span", "box", word.replace(/x/i, "✓"))
        : element("span", "category", word.replace(/^!/, "")),
    );
    if (isCallout) setTitleApart(start.parentElement as HTMLElement);
  }
  replaceText(body, /==(?=\S)([^=\n\uE000]+)==/g, "code", ([, text = ""]) =>
    element("mark", "", text),
  );
  const tags = new Set(parsed.inlineTags.map((tag) => tag.toLowerCase()));
  replaceText(body, /(?<![^\s(])#([\p{L}\p{M}\p{N}_/-]+)/gu, "code, a", ([whole, tag = ""]) =>
    tags.has(tag.toLowerCase())
      ? Object.assign(element("a", "tag", whole), { href: to("notes", { tag }) })
      : whole,
  );
}

/** Puts the first line of a callout's first paragraph, which is its title, in an element. */
function setTitleApart(paragraph: HTMLElement): void {
  // It belongs to the fragment's document, like the nodes that it takes.
  const title = paragraph.ownerDocument.createElement("strong");
  title.className = "callout-title";
  for (const node of [...paragraph.childNodes]) {
    if (node.nodeName === "BR") {
      node.remove();
      break;
    }
    const end = node instanceof Text ? node.data.indexOf("\n") : -1;
    if (end >= 0) (node as Text).splitText(end);
    title.append(node);
    if (end >= 0) break;
  }
  paragraph.prepend(title);
}

/** Replaces each match in the text, except inside the elements that `except` selects. */
function replaceText(
  body: DocumentFragment,
  pattern: RegExp,
  except: string,
  make: (match: RegExpExecArray) => Node | string,
): void {
  const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const text of texts) {
    if (text.data.search(pattern) < 0 || (except && text.parentElement?.closest(except))) continue;
    const parts = document.createDocumentFragment();
    let at = 0;
    for (const match of text.data.matchAll(pattern)) {
      parts.append(text.data.slice(at, match.index), make(match));
      at = match.index + match[0].length;
    }
    parts.append(text.data.slice(at));
    text.replaceWith(parts);
  }
}

/** The heading that a link names, by its text or its anchor, or the block that ends in `^id`. */
export function findPlace(article: HTMLElement, name: string): Element | undefined {
  if (name.startsWith("^")) {
    const blocks = [...article.querySelectorAll("p, li, h1, h2, h3, h4, h5, h6")];
    return blocks.findLast((each) => each.textContent?.includes(name));
  }
  const bare = (text: string | null) => text?.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const headings = [...article.querySelectorAll("h1, h2, h3, h4, h5, h6")];
  return headings.find((each) => bare(each.textContent) === bare(name.split("#").pop() ?? ""));
}
