// What is shown in place of an answer: that it is coming, that it is empty, or why there is none.

import { CircleAlert, Info } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Read } from "../api/cache";
import { refusalOf } from "../api/client";

type Children = { children: ComponentChildren };

export function Loading({ children = "Loading…" }: Partial<Children>) {
  return (
    <p class="loading" role="status">
      {children}
    </p>
  );
}

export function Empty({ children }: Children) {
  return <p class="empty">{children}</p>;
}

export function Notice({ children }: Children) {
  return (
    <div class="message" role="status">
      <Info />
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry?: () => void }) {
  return (
    <div class="message failure" role="alert">
      <CircleAlert />
      <div>{refusalOf(error).message}</div>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

/** Whether to show a read's error. If the server is only out of reach, an old answer will do. */
export function hasFailed(read: Read<unknown>): boolean {
  return read.isError && (read.data === undefined || refusalOf(read.error).reason !== "");
}

export function Loaded<T>(props: { read: Read<T>; children: (data: T) => ComponentChildren }) {
  const { read, children } = props;
  if (hasFailed(read)) return <Failure error={read.error} retry={() => read.refetch()} />;
  return read.data === undefined ? <Loading /> : children(read.data);
}
