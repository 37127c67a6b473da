import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { GetNoteResponse } from "../gen/notelith/v1/note_service_pb";
import { number } from "../parts/format";
import { Empty, Notice } from "../parts/states";
import { param, revision, to } from "../route";
import { findPlace, render } from "./markdown";

// Rendering much more at once would freeze the page.
const FIRST_BYTES = 300_000;

/** A note's text, rendered. */
export function Body({ got }: { got: GetNoteResponse }) {
  const article = useRef<HTMLElement>(null);
  const [mostBytes, setMostBytes] = useState(FIRST_BYTES);
  const [isEmpty, setIsEmpty] = useState(false);
  // Every link holds the source and the time.
  const [isPast, context, heading] = [revision.value !== "", to(""), param("heading")];
  const size = got.note?.size ?? 0;

  useLayoutEffect(() => {
    if (!context) return;
    article.current?.replaceChildren(render(got, isPast, mostBytes));
    setIsEmpty(!article.current?.childElementCount && !article.current?.textContent?.trim());
  }, [got, isPast, mostBytes, context]);

  useLayoutEffect(() => {
    const place = heading && article.current && findPlace(article.current, heading);
    if (place) place.scrollIntoView();
  }, [heading]);

  return (
    <>
      <article class="prose" ref={article} dir="auto" />
      {isEmpty && <Empty>This note has no text.</Empty>}
      {size > mostBytes && (
        <Notice>
          These are the first {number(mostBytes)} of {number(size)} bytes.{" "}
          <button type="button" onClick={() => setMostBytes(mostBytes * 4)}>
            Show more
          </button>
        </Notice>
      )}
    </>
  );
}
