// The two sliders of time: what the store knew, and under a memory pack what was true.

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useRead } from "../api/cache";
import { api } from "../api/client";
import { useHasMemory } from "../api/reads";
import { rows } from "../api/statements";
import type { GetStatusResponse } from "../gen/notelith/v1/store_service_pb";
import { dateAndTime, day, number } from "../parts/format";
import { go, param, revision, validDay, withParams } from "../route";

const DAY_MS = 86_400_000;
const SETTLE_MS = 120;

/** The first step into the past is one for the back button, and the others are not. */
function travel(name: string, value: string): void {
  go(withParams({ [name]: value }), { replace: param(name) !== "" });
}

export function TimeBar({ status }: { status: GetStatusResponse }) {
  const [isPast, hasMemory] = [revision.value !== "" || validDay.value !== "", useHasMemory()];
  return (
    <section class={isPast ? "time past" : "time"} aria-label="Time">
      <div class="sliders">
        <KnownTime status={status} />
        {hasMemory && <ValidTime />}
      </div>
      <a class="button" href={withParams({ revision: "", at: "" })}>
        Back to now
      </a>
    </section>
  );
}

function KnownTime({ status }: { status: GetStatusResponse }) {
  const latest = Number(status.revision);
  const shown = revision.value ? Number(revision.value) : latest;
  const change = useRead(
    ["change", shown],
    async ({ signal }) => {
      const [afterRevision, enough] = [BigInt(shown - 1), new AbortController()];
      const options = { signal: AbortSignal.any([signal, enough.signal]) };
      try {
        for await (const reply of api.history.watch({ afterRevision }, options)) {
          if (reply.change || reply.revision > afterRevision) return reply.change ?? null;
        }
        return null;
      } finally {
        enough.abort();
      }
    },
    { timeless: true, once: true, enabled: shown > status.oldestRevision && shown <= latest },
  ).data;
  return (
    <Slider
      label="Revision"
      least={Number(status.oldestRevision)}
      most={latest}
      value={shown}
      onChange={(value) => travel("revision", value < latest ? String(value) : "")}
    >
      {(value) => (
        <>
          <b>{number(value)}</b> of {number(latest)}
          {Number(change?.revision) === value && ` · ${dateAndTime(change?.commitTime)}`}
        </>
      )}
    </Slider>
  );
}

function ValidTime() {
  const earliest = useRead(
    ["earliest"],
    (scope) => rows<[string | null]>(scope, "MATCH (n) RETURN toString(date(min(n.created)))"),
    { timeless: true },
  ).data?.[0]?.[0];
  const days = (ms: number) => Math.floor(ms / DAY_MS);
  const today = days(Date.now());
  const shown = validDay.value ? days(Date.parse(validDay.value)) : today;
  const first = earliest ? days(Date.parse(earliest)) : today;
  return (
    <Slider
      label="True on"
      least={Math.min(first - 30, today - 365, shown)}
      most={Math.max(today, shown)}
      value={shown}
      onChange={(value) => travel("at", value === today ? "" : day(value * DAY_MS))}
    >
      {(value) => <DayInput value={day(value * DAY_MS)} />}
    </Slider>
  );
}

/** A date that is half typed is empty or has a year such as 0020. It stays, and moves nothing. */
function DayInput({ value }: { value: string }) {
  const [partial, setPartial] = useState<string | null>(null);
  return (
    <input
      type="date"
      aria-label="The day on which facts hold"
      max="9999-12-31"
      value={partial ?? value}
      onInput={({ currentTarget: { value: typed } }) => {
        const isWhole = /^[1-9]\d{3}-/.test(typed);
        setPartial(isWhole ? null : typed);
        if (isWhole) travel("at", typed);
      }}
      onBlur={() => setPartial(null)}
    />
  );
}

function Slider(props: {
  label: string;
  least: number;
  most: number;
  value: number;
  onChange: (value: number) => void;
  children: (value: number) => ComponentChildren;
}) {
  const [dragged, setDragged] = useState<number | null>(null);
  const onChange = useRef(props.onChange);
  onChange.current = props.onChange;
  useEffect(() => {
    if (dragged === null) return;
    const timer = setTimeout(() => {
      onChange.current(dragged);
      setDragged(null);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [dragged]);
  return (
    <div class="slider">
      <span>{props.label}</span>
      <input
        type="range"
        aria-label={props.label}
        min={props.least}
        max={props.most}
        value={dragged ?? props.value}
        onInput={({ currentTarget }) => setDragged(currentTarget.valueAsNumber)}
      />
      <span>{props.children(dragged ?? props.value)}</span>
    </div>
  );
}
