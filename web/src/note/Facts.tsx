// A subject's facts on a timeline, and the words that each one rests on.

import { type Timestamp, timestampMs } from "@bufbuild/protobuf/wkt";
import { useRead } from "../api/cache";
import { api } from "../api/client";
import type { Named } from "../api/statements";
import { Confidence, type Fact, FactAction, MemoryStatus } from "../gen/notelith/v1/fact_pb";
import type { Provenance } from "../gen/notelith/v1/memory_service_pb";
import { day } from "../parts/format";
import { Card, NoteLink } from "../parts/pieces";
import { Empty, Loaded, Notice } from "../parts/states";
import { param, toNote, validDay, withParams } from "../route";

const MOST_FACTS = 1000;
const MONTH_MS = 30 * 86_400_000;
const ACTIONS = ["Stated", "Ended", "Corrected", "Set aside"];

const slotOf = (fact: Fact) => fact.slot || fact.relation;
const statusOf = (fact: Fact) => MemoryStatus[fact.status].toLowerCase();
const keyOf = (fact: Fact) =>
  [slotOf(fact), fact.value, fact.lane, fact.validFrom?.seconds ?? ""].join("|");

function periodOf({ validFrom, validTo }: Fact): string {
  if (validFrom && validTo) return `${day(validFrom)} to ${day(validTo)}`;
  return validFrom
    ? `since ${day(validFrom)}`
    : validTo
      ? `until ${day(validTo)}`
      : "at no known date";
}

/** A fact's status in words. It is that on the chosen day, so a current one may have ended since. */
function standingOf(fact: Fact): string {
  if (fact.status !== MemoryStatus.CURRENT) return statusOf(fact);
  if (!fact.holds) return "not yet true";
  if (validDay.value) return `true on ${validDay.value}`;
  return fact.supersededBy.length ? "true today" : statusOf(fact);
}

export function useFacts(subject: string, enabled = true) {
  return useRead(
    ["facts", subject],
    ({ source, asOf, validAt, signal }) =>
      api.memory.listFacts(
        { source, subject, all: true, knownAt: asOf, validAt, pageSize: MOST_FACTS },
        { signal },
      ),
    { enabled },
  );
}

export function Facts({ subject }: { subject: Named }) {
  const read = useFacts(subject.id);
  return (
    <Loaded read={read}>
      {(reply) => {
        const facts = [...reply.facts, ...reply.relations];
        const chosen = facts.find((fact) => keyOf(fact) === param("fact"));
        if (!facts.length) return <Empty>Nothing is known of {subject.title} as a subject.</Empty>;
        return (
          <div class="with-aside">
            <Card title="Timeline">
              <Timeline facts={facts} chosen={chosen} />
              {reply.nextPageToken && <Notice>These are the first {MOST_FACTS} facts.</Notice>}
            </Card>
            <aside>
              <Card title="Why it is believed">
                {chosen ? (
                  <Grounds key={keyOf(chosen)} subject={subject} fact={chosen} />
                ) : (
                  <Empty>Choose a fact to see the words that it rests on.</Empty>
                )}
              </Card>
            </aside>
          </div>
        );
      }}
    </Loaded>
  );
}

function Timeline({ facts, chosen }: { facts: Fact[]; chosen: Fact | undefined }) {
  const shown = validDay.value ? Date.parse(validDay.value) : Date.now();
  const dates = facts.flatMap((fact) => [fact.validFrom, fact.validTo]).filter((time) => !!time);
  const times = [...dates.map(timestampMs), shown, Date.now()];
  const margin = Math.max((Math.max(...times) - Math.min(...times)) / 20, MONTH_MS);
  const [first, last] = [Math.min(...times) - margin, Math.max(...times) + margin];
  const share = (ms: number) => (100 * (ms - first)) / (last - first);
  const at = (time: Timestamp | undefined, open: number) =>
    time ? share(timestampMs(time)) : open;
  return (
    <div class="timeline">
      <div class="axis" aria-hidden="true">
        {ticks(first, last).map(([ms, label]) => (
          <small key={label} style={{ left: `${share(ms)}%` }}>
            {label}
          </small>
        ))}
      </div>
      {facts.map((fact, index) => {
        const [from, to] = [at(fact.validFrom, 0), at(fact.validTo, 100)];
        const before = facts[index - 1];
        return (
          <a
            key={keyOf(fact)}
            class={fact.holds ? `holds ${statusOf(fact)}` : statusOf(fact)}
            href={withParams({ fact: keyOf(fact) })}
            aria-current={fact === chosen ? "true" : undefined}
            aria-label={`${slotOf(fact)}: ${fact.value}, ${periodOf(fact)}, ${standingOf(fact)}`}
            title={periodOf(fact)}
          >
            <small>
              {(!before || slotOf(before) !== slotOf(fact)) && slotOf(fact).replaceAll("_", " ")}
            </small>
            <bdi>{fact.value}</bdi>
            <span class="track">
              <span class="period" style={{ left: `${from}%`, width: `${to - from}%` }} />
              <span class="now" style={{ left: `${share(shown)}%` }} />
            </span>
          </a>
        );
      })}
    </div>
  );
}

/** Up to six starts of years or months between two times, with their labels. */
function ticks(first: number, last: number): [number, string][] {
  const wanted = (last - first) / MONTH_MS / 6;
  const step =
    [1, 3, 6, 12, 24, 60, 120].find((months) => months >= wanted) ?? 120 * Math.ceil(wanted / 120);
  const start = new Date(first);
  const found: [number, string][] = [];
  const months = start.getUTCFullYear() * 12 + start.getUTCMonth();
  for (let month = (Math.floor(months / step) + 1) * step; ; month += step) {
    const ms = new Date(0).setUTCFullYear(0, month, 1);
    if (!(ms < last)) return found;
    found.push([ms, day(ms).slice(0, step < 12 ? 7 : 4)]);
  }
}

function Grounds({ subject, fact }: { subject: Named; fact: Fact }) {
  const read = useRead(
    ["grounds", subject.id, keyOf(fact)],
    ({ source, asOf, validAt, signal }) => {
      const which = { subject: subject.id, slot: slotOf(fact), value: fact.value, lane: fact.lane };
      return api.memory.explain({ source, ...which, knownAt: asOf, validAt }, { signal });
    },
  );
  return (
    <div class="stack">
      <p>
        <span class="category">{slotOf(fact)}</span>{" "}
        {fact.object ? <NoteLink note={fact.object} /> : <b>{fact.value}</b>}
        <br />
        <small>
          {[
            ...new Set([
              periodOf(fact),
              standingOf(fact),
              Confidence[fact.confidence].toLowerCase(),
            ]),
          ].join(" · ")}
          {fact.supersededBy.length > 0 &&
            ` · ${fact.status === MemoryStatus.SUPERSEDED ? "" : "later "}replaced by ${fact.supersededBy.join(", ")}`}
        </small>
      </p>
      <Loaded read={read}>
        {({ objects }) =>
          objects
            .filter((each) => each.fact && keyOf(each.fact) === keyOf(fact))
            .flatMap((each) => each.provenance)
            .map((step, index) => <Quote key={index} step={step} />)
        }
      </Loaded>
    </div>
  );
}

function Quote({
  step: { evidence, passage, speaker, eventTime, episodePath },
}: {
  step: Provenance;
}) {
  const quote = evidence?.quote ?? "";
  const text = passage || quote;
  const at = quote ? text.indexOf(quote) : -1;
  const path = episodePath || evidence?.path;
  return (
    <figure class="quote">
      <blockquote dir="auto">
        {at < 0
          ? text
          : [text.slice(0, at), <mark key="quote">{quote}</mark>, text.slice(at + quote.length)]}
      </blockquote>
      <figcaption>
        {ACTIONS[evidence?.action ?? FactAction.UNSPECIFIED]}
        {speaker && ` by ${speaker}`}
        {eventTime && ` on ${day(eventTime)}`}
        {path && [
          " in ",
          <a key="note" href={toNote({ path })}>
            {evidence?.event || path}
          </a>,
        ]}
      </figcaption>
    </figure>
  );
}
