export type { NoteFile } from "./batches.js";
export { type Client, connect, type WriteOptions } from "./client.js";
export { type EditInit, edits, type OperationInit, operations } from "./edits.js";
export {
  Aborted,
  AlreadyExists,
  AmbiguousRef,
  type Code,
  DeadlineExceeded,
  FailedPrecondition,
  InvalidArgument,
  NotelithError,
  NoteNotFound,
  NotFound,
  OutOfRange,
  PermissionDenied,
  ResourceExhausted,
  SchemaViolation,
  SourceNotFound,
  StaleEtag,
  Unauthenticated,
  Unavailable,
} from "./errors.js";
export type { EventInit } from "./helpers.js";
export type { ImportOptions, ImportProgress, ImportResult } from "./importing.js";
export { toJson } from "./json.js";
export type { CallOptions, ConnectOptions, TlsOptions } from "./options.js";
export type { Service } from "./services.js";
export { type QueryOptions, type QueryParameters, type QueryResult, Row } from "./statements.js";
export { CalendarDuration, type TemporalKind, TemporalText } from "./temporal.js";
export { GraphNote, GraphPath, GraphRelationship, toNative, type Value } from "./values.js";
export type { Watch } from "./watch.js";
