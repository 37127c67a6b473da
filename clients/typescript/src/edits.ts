/** Makes the edits of a note, and the operations of a batch, from plain values. */

import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import { encodeField } from "./fields.js";
import type * as v1 from "./gen/v1.js";

export type EditInit = MessageInitShape<typeof v1.EditSchema>;
export type OperationInit = MessageInitShape<typeof v1.OperationSchema>;

/** The fields of a message, apart from those that a helper takes in another way. */
export type Rest<Schema extends DescMessage, Taken extends string = never> = Omit<
  Extract<MessageInitShape<Schema>, { $typeName?: undefined }>,
  Taken | `$${string}`
>;

// A batch has these once, for all of its operations.
type OfBatch = "requestId" | "validateOnly";
type Line = { line?: number | undefined };

function section(
  kind: "replaceSection" | "insertBeforeSection" | "insertAfterHeading" | "appendToSection",
) {
  return (
    heading: string,
    content: string,
    options?: Rest<typeof v1.SectionEditSchema, "heading" | "content">,
  ): EditInit => ({ kind: { case: kind, value: { ...options, heading, content } } });
}

/** A function for each kind of `Edit`. What an edit looks for must fit exactly once. */
export const edits = {
  /** Adds Markdown at the end, on a line of its own. */
  append: (content: string): EditInit => ({ kind: { case: "append", value: content } }),
  /** Adds Markdown just after the frontmatter. */
  prepend: (content: string): EditInit => ({ kind: { case: "prepend", value: content } }),
  /** Replaces literal text, which must occur once, or `expectedCount` times. */
  findReplace: (
    find: string,
    replace: string,
    options?: Rest<typeof v1.FindReplaceSchema, "find" | "replace">,
  ): EditInit => ({ kind: { case: "findReplace", value: { ...options, find, replace } } }),
  /** Keeps the heading, and replaces what is under it. */
  replaceSection: section("replaceSection"),
  /** Adds Markdown above the heading. */
  insertBeforeSection: section("insertBeforeSection"),
  /** Adds Markdown directly under the heading. */
  insertAfterHeading: section("insertAfterHeading"),
  /** Adds Markdown at the end of the section. */
  appendToSection: section("appendToSection"),
  /**
   * Sets a top-level frontmatter key to text, a number, a boolean or null; to an array or an
   * object of these; or to a date. Throws `InvalidArgument` for any other value.
   */
  setField: (key: string, value: unknown): EditInit => ({
    kind: { case: "setField", value: encodeField(key, value) },
  }),
  /** Removes a top-level frontmatter key. */
  removeField: (key: string): EditInit => ({ kind: { case: "removeField", value: key } }),
  /** Adds `- [category] content`. */
  addObservation: (
    category: string,
    content: string,
    options?: Rest<typeof v1.NewObservationSchema, "category" | "content">,
  ): EditInit => ({ kind: { case: "addObservation", value: { ...options, category, content } } }),
  /** Removes an observation. An empty part fits any. */
  removeObservation: (category: string, content = "", options?: Line): EditInit => ({
    kind: { case: "removeObservation", value: { ...options, category, content } },
  }),
  /** Adds `- type [[target]]`. */
  addRelation: (
    type: string,
    target: string,
    options?: Rest<typeof v1.NewRelationSchema, "type" | "target">,
  ): EditInit => ({ kind: { case: "addRelation", value: { ...options, type, target } } }),
  /** Removes a relation. An empty part fits any. */
  removeRelation: (type: string, target = "", options?: Line): EditInit => ({
    kind: { case: "removeRelation", value: { ...options, type, target } },
  }),
  /** Sets or adds `key:: value`. The value is one line of Markdown. */
  setInlineField: (key: string, value: string, options?: Line): EditInit => ({
    kind: { case: "setInlineField", value: { ...options, key, value } },
  }),
  /** Removes `key:: value`. */
  removeInlineField: (key: string, options?: Line): EditInit => ({
    kind: { case: "removeInlineField", value: { ...options, key } },
  }),
  /** Ticks or unticks the task that has this text, or gives it a marker such as `/` or `DOING`. */
  setTask(text: string, to: boolean | string, options?: Line): EditInit {
    const state =
      typeof to === "boolean"
        ? ({ case: "done", value: to } as const)
        : ({ case: "marker", value: to } as const);
    return { kind: { case: "setTask", value: { ...options, text, state } } };
  },
};

/** A function for each kind of `Operation`. */
export const operations = {
  /** Creates a note, or replaces its bytes. */
  write: (
    path: string,
    data: string | Uint8Array,
    options?: Rest<typeof v1.WriteNoteRequestSchema, "path" | "body" | OfBatch>,
  ): OperationInit => ({
    kind: { case: "write", value: { ...options, path, body: bodyOf(data) } },
  }),
  /** Applies edits to a note, in order. */
  edit: (
    ref: string,
    edits: EditInit[],
    options?: Rest<typeof v1.EditNoteRequestSchema, "ref" | "edits" | OfBatch>,
  ): OperationInit => ({ kind: { case: "edit", value: { ...options, ref, edits } } }),
  /** Moves a note to a path, or into a folder that ends in `/`, and rewrites the links to it. */
  move: (
    ref: string,
    path: string,
    options?: Rest<typeof v1.MoveNoteRequestSchema, "ref" | "path" | OfBatch>,
  ): OperationInit => ({ kind: { case: "move", value: { ...options, ref, path } } }),
  /** Deletes a note. Its versions stay in history. */
  delete: (
    ref: string,
    options?: Rest<typeof v1.DeleteNoteRequestSchema, "ref" | OfBatch>,
  ): OperationInit => ({ kind: { case: "delete", value: { ...options, ref } } }),
};

export function bodyOf(data: string | Uint8Array) {
  return typeof data === "string"
    ? ({ case: "content", value: data } as const)
    : ({ case: "data", value: data } as const);
}
