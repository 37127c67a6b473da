/** What a call rejects with: a class for each status code, and under it one for each common reason. */

import type { Finding } from "./gen/v1.js";

/** The name of a gRPC status code. */
export type Code =
  | "CANCELLED"
  | "UNKNOWN"
  | "INVALID_ARGUMENT"
  | "DEADLINE_EXCEEDED"
  | "NOT_FOUND"
  | "ALREADY_EXISTS"
  | "PERMISSION_DENIED"
  | "RESOURCE_EXHAUSTED"
  | "FAILED_PRECONDITION"
  | "ABORTED"
  | "OUT_OF_RANGE"
  | "UNIMPLEMENTED"
  | "INTERNAL"
  | "UNAVAILABLE"
  | "DATA_LOSS"
  | "UNAUTHENTICATED";

export interface ErrorDetails {
  reason?: string;
  metadata?: Record<string, string>;
  findings?: Finding[];
  cause?: unknown;
}

/** A failed call. */
export class NotelithError extends Error {
  override readonly name: string = "NotelithError";
  readonly code: Code;
  /** An `ErrorReason` without its prefix, such as `NOTE_NOT_FOUND`. Empty for gRPC's own failures. */
  readonly reason: string;
  /** The keys that `error_reason.proto` lists for the reason. */
  readonly metadata: Readonly<Record<string, string>>;
  readonly findings: readonly Finding[];

  constructor(code: Code, message: string, details: ErrorDetails = {}) {
    super(message, details);
    this.code = code;
    this.reason = details.reason ?? "";
    this.metadata = details.metadata ?? {};
    this.findings = details.findings ?? [];
  }
}

/** The request is wrong whatever the store holds. */
export class InvalidArgument extends NotelithError {
  override readonly name: string = "InvalidArgument";
}

/** There is no such note, source, pack, schema, fact or token. */
export class NotFound extends NotelithError {
  override readonly name: string = "NotFound";
}

/** The ref fits no note. */
export class NoteNotFound extends NotFound {
  override readonly name: string = "NoteNotFound";
}

/** No source has that name. */
export class SourceNotFound extends NotFound {
  override readonly name: string = "SourceNotFound";
}

/** The path or the name is taken. */
export class AlreadyExists extends NotelithError {
  override readonly name: string = "AlreadyExists";
}

/** Another write came first. Read again, then retry. */
export class Aborted extends NotelithError {
  override readonly name: string = "Aborted";
}

/** The note has changed since the etag was read. */
export class StaleEtag extends Aborted {
  override readonly name: string = "StaleEtag";
}

/** The store or the folder is not in a state that allows the call. */
export class FailedPrecondition extends NotelithError {
  override readonly name: string = "FailedPrecondition";
}

/** The ref fits several notes. */
export class AmbiguousRef extends FailedPrecondition {
  override readonly name: string = "AmbiguousRef";

  /** The paths of the notes that fit. */
  get candidates(): string[] {
    return this.metadata.candidates?.split("\n") ?? [];
  }
}

/** A strict schema refuses the note, for the causes in `findings`. */
export class SchemaViolation extends FailedPrecondition {
  override readonly name: string = "SchemaViolation";
}

/** The revision is in the future, or its history is gone. */
export class OutOfRange extends NotelithError {
  override readonly name: string = "OutOfRange";
}

/** The token is missing, unknown, expired or revoked. */
export class Unauthenticated extends NotelithError {
  override readonly name: string = "Unauthenticated";
}

/** The call is beyond the token's role, sources or lanes. */
export class PermissionDenied extends NotelithError {
  override readonly name: string = "PermissionDenied";
}

/** The disk is full, the server is overloaded, or the request is too large. */
export class ResourceExhausted extends NotelithError {
  override readonly name: string = "ResourceExhausted";
}

/** Time ran out. A write may have committed: repeat it with the same `requestId`. */
export class DeadlineExceeded extends NotelithError {
  override readonly name: string = "DeadlineExceeded";
}

/** The server cannot be reached, or is stopping. A write may have committed. */
export class Unavailable extends NotelithError {
  override readonly name: string = "Unavailable";
}

const BY_REASON = new Map<string | undefined, typeof NotelithError>([
  ["NOTE_NOT_FOUND", NoteNotFound],
  ["SOURCE_NOT_FOUND", SourceNotFound],
  ["STALE_ETAG", StaleEtag],
  ["AMBIGUOUS_REF", AmbiguousRef],
  ["SCHEMA_VIOLATION", SchemaViolation],
]);

const BY_CODE = new Map<Code, typeof NotelithError>([
  ["INVALID_ARGUMENT", InvalidArgument],
  ["NOT_FOUND", NotFound],
  ["ALREADY_EXISTS", AlreadyExists],
  ["ABORTED", Aborted],
  ["FAILED_PRECONDITION", FailedPrecondition],
  ["OUT_OF_RANGE", OutOfRange],
  ["UNAUTHENTICATED", Unauthenticated],
  ["PERMISSION_DENIED", PermissionDenied],
  ["RESOURCE_EXHAUSTED", ResourceExhausted],
  ["DEADLINE_EXCEEDED", DeadlineExceeded],
  ["UNAVAILABLE", Unavailable],
]);

export function errorOf(code: Code, message: string, details: ErrorDetails = {}): NotelithError {
  const Kind = BY_REASON.get(details.reason) ?? BY_CODE.get(code) ?? NotelithError;
  return new Kind(code, message, details);
}

/** An argument that is refused before anything is sent. */
export function invalid(field: string, message: string, cause?: unknown): NotelithError {
  const details = { reason: "INVALID_ARGUMENT", metadata: { field } };
  return errorOf("INVALID_ARGUMENT", message, cause ? { ...details, cause } : details);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
