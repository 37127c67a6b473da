/** The common calls, with plain values for arguments. Their options are the request's other fields. */

import type { DescMessage } from "@bufbuild/protobuf";
import type { EditInit, OperationInit, Rest } from "./edits.js";
import { invalid } from "./errors.js";
import { type FieldOptions, readFields, readFrontmatter } from "./fields.js";
import type * as v1 from "./gen/v1.js";
import type { CallOptions } from "./options.js";
import type { Services } from "./services.js";
import { pointOf, timestampOf } from "./statements.js";
import type { Value } from "./values.js";

type Options<
  Schema extends DescMessage,
  Taken extends string,
  Times extends string = never,
> = CallOptions & Rest<Schema, Taken | Times> & { [Key in Times]?: Date | undefined };

/** Something that was said or sent: its `text`, a file's `data` and `format`, or a stored `note`. */
export type EventInit = Rest<typeof v1.EventSchema, "time"> & { time?: Date | undefined };

export interface Helpers {
  /** Applies `operations` in order as one revision, all or none. */
  batch(
    operations: OperationInit[],
    options?: Options<typeof v1.BatchWriteRequestSchema, "operations">,
  ): Promise<v1.BatchWriteResponse>;
  /** Applies `edits` to a note in order, all or none. */
  edit(
    ref: string,
    edits: EditInit[],
    options?: Options<typeof v1.EditNoteRequestSchema, "ref" | "edits">,
  ): Promise<v1.EditNoteResponse>;
  /** A note's frontmatter, with keys as written and values as a statement types them. */
  frontmatter(ref: string, options?: FieldOptions): Promise<Record<string, Value>>;
  /** A note's fields, from frontmatter, observations and inline fields, by names in snake form. */
  fields(ref: string, options?: FieldOptions): Promise<Record<string, Value>>;
  /** How one note, the notes of a `type`, or all notes depart from their schemas. */
  validate(
    ref?: string,
    options?: Options<typeof v1.ValidateNotesRequestSchema, "ref">,
  ): Promise<v1.Finding[]>;
  /** Fits the notes around a ref or a question into a token budget. It also has its service's RPCs. */
  readonly context: Services["context"] &
    ((
      query: string,
      options?: Options<typeof v1.BuildContextRequestSchema, "query", "since" | "until">,
    ) => Promise<v1.BuildContextResponse>);
  /** Stores what was said as an event, and remembers what is meant to last. */
  observe(
    text: string,
    options?: Options<typeof v1.ObserveRequestSchema, "event"> & Omit<EventInit, "text">,
  ): Promise<v1.ObserveResponse>;
  /** The facts, memory notes and passages that bear on a question. */
  recall(
    query: string,
    options?: Options<typeof v1.RecallRequestSchema, "query", "validAt">,
  ): Promise<v1.RecallResponse>;
  /** Stores one claim as a memory note. */
  remember(
    content: string,
    options?: Options<typeof v1.RememberRequestSchema, "note"> &
      Rest<
        typeof v1.MemoryNoteSchema,
        "content" | "path" | "etag" | "supersededBy" | "contradictedBy"
      >,
  ): Promise<v1.RememberResponse>;
  /** A subject's facts and relations, with every page in one reply. */
  facts(
    subject: string,
    options?: Options<
      typeof v1.ListFactsRequestSchema,
      "subject" | "knownAt" | "pageToken",
      "validAt"
    > & { knownAt?: bigint | Date | undefined },
  ): Promise<v1.ListFactsResponse>;
  /** Stores events in one revision. One that cannot be stored is listed in `failed`. */
  ingest(
    events: EventInit[],
    options?: Options<typeof v1.IngestRequestSchema, "events">,
  ): Promise<v1.IngestResponse>;
}

// Each is async, so that a bad argument rejects as a failed call does.
export function helpersOn(services: Services): Helpers {
  const { agent, memory, note, schema } = services;
  const context = async (...[query, options = {}]: Parameters<Helpers["context"]>) => {
    const { signal, timeoutMs, since, until, ...rest } = options;
    const request = {
      ...rest,
      query,
      since: timeOf(since, "since"),
      until: timeOf(until, "until"),
    };
    return services.context.buildContext(request, { signal, timeoutMs });
  };
  return {
    batch: async (operations, { signal, timeoutMs, ...rest } = {}) =>
      note.batchWrite({ ...rest, operations }, { signal, timeoutMs }),
    edit: async (ref, edits, { signal, timeoutMs, ...rest } = {}) =>
      note.editNote({ ...rest, ref, edits }, { signal, timeoutMs }),
    frontmatter: (ref, options = {}) => readFrontmatter(services, ref, options),
    fields: (ref, options = {}) => readFields(services, ref, options),
    async validate(ref = "", { signal, timeoutMs, ...rest } = {}) {
      const findings: v1.Finding[][] = [];
      for await (const reply of schema.validateNotes({ ...rest, ref }, { signal, timeoutMs })) {
        findings.push(reply.findings);
      }
      return findings.flat();
    },
    context: Object.assign(context, services.context),
    async observe(text, { signal, timeoutMs, source, useModel, ...rest } = {}) {
      const event = { ...rest, text, time: timeOf(rest.time, "time") };
      return agent.observe({ source, useModel, event }, { signal, timeoutMs });
    },
    recall: async (query, { signal, timeoutMs, validAt, ...rest } = {}) =>
      agent.recall({ ...rest, query, validAt: timeOf(validAt, "validAt") }, { signal, timeoutMs }),
    remember: async (content, { signal, timeoutMs, source, validateOnly, ...rest } = {}) =>
      agent.remember({ source, validateOnly, note: { ...rest, content } }, { signal, timeoutMs }),
    async facts(subject, { signal, timeoutMs, validAt, knownAt, ...rest } = {}) {
      const request = {
        ...rest,
        subject,
        validAt: timeOf(validAt, "validAt"),
        knownAt: knownAt === undefined ? undefined : { point: pointOf(knownAt, "knownAt") },
      };
      const call = { signal, timeoutMs };
      const whole = await memory.listFacts(request, call);
      while (whole.nextPageToken) {
        const page = await memory.listFacts({ ...request, pageToken: whole.nextPageToken }, call);
        whole.facts.push(...page.facts);
        whole.relations.push(...page.relations);
        whole.nextPageToken = page.nextPageToken;
      }
      return whole;
    },
    async ingest(given, { signal, timeoutMs, ...rest } = {}) {
      if (!Array.isArray(given)) throw invalid("events", "events must be an array");
      const events = given.map((event, at) => {
        const place = `events[${at}]`;
        if (typeof event !== "object" || event === null) {
          throw invalid(place, `${place} must be an object, such as { text }`);
        }
        return { ...event, time: timeOf(event.time, `${place}.time`) };
      });
      return memory.ingest({ ...rest, events }, { signal, timeoutMs });
    },
  };
}

function timeOf(time: Date | undefined, place: string) {
  return time === undefined ? undefined : timestampOf(time, place, "a valid Date");
}
