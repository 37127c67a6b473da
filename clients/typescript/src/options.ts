/** What a caller may choose, and how it is checked. */

import { BlockList, isIP } from "node:net";
import { invalid } from "./errors.js";

export interface ConnectOptions {
  /**
   * `host:port`, or several in a list or with commas between. The default is `NOTELITH_SERVER`,
   * else `127.0.0.1:17461`.
   */
  address?: string | readonly string[] | undefined;
  /** The default is `NOTELITH_TOKEN`. */
  token?: string | undefined;
  /** `true` trusts Node's own certificate authorities. */
  tls?: boolean | TlsOptions | undefined;
  /** Send the token without TLS even beyond loopback. */
  allowInsecureToken?: boolean | undefined;
  /** Fills each request's empty `source`. */
  source?: string | undefined;
  /** The name that history records. */
  actor?: string | undefined;
  /** For each call that is not a stream, retries included. The default is 60,000. */
  timeoutMs?: number | undefined;
  /** By default, a read sees everything up to the client's `revision`. */
  consistency?: "fastest" | "newest" | undefined;
  /** `false` makes each small read a call of its own, for a proxy or tracer that must see it. */
  gatherReads?: boolean | undefined;
}

/** Each is the content of a PEM file. */
export interface TlsOptions {
  ca?: string | Uint8Array | undefined;
  cert?: string | Uint8Array | undefined;
  key?: string | Uint8Array | undefined;
}

export interface CallOptions {
  /** Ends the call, which rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Replaces the client's timeout, or gives a stream one. `Infinity` means none. */
  timeoutMs?: number | undefined;
}

export interface Address {
  readonly text: string;
  readonly isLoopback: boolean;
}

export interface Settings {
  readonly addresses: readonly Address[];
  readonly tls: TlsOptions | undefined;
  readonly headers: Readonly<Record<string, string>>;
  readonly source: string;
  readonly timeoutMs: number;
  readonly consistency: string | undefined;
  readonly gatherReads: boolean;
}

const DEFAULT_ADDRESS = "127.0.0.1:17461";
const DEFAULT_TIMEOUT_MS = 60_000;
const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export function settingsOf(options: ConnectOptions): Settings {
  const given = [options.address || process.env.NOTELITH_SERVER || DEFAULT_ADDRESS].flat();
  const addresses = given.join(",").split(",").map(parseAddress);
  const tls = options.tls === true ? {} : options.tls || undefined;
  const headers: Record<string, string> = {};
  const token = (options.token ?? process.env.NOTELITH_TOKEN)?.trim();
  if (token) {
    // gRPC's own complaint about a header would quote the secret.
    if (/[^!-~]/.test(token)) throw invalid("token", "the token must be ASCII, without spaces");
    const remote = addresses.find((address) => !address.isLoopback);
    if (remote && !tls && !options.allowInsecureToken) {
      const advice = "set `tls`, or `allowInsecureToken`";
      throw invalid("token", `the token would go to ${remote.text} in the clear: ${advice}`);
    }
    headers.authorization = `Bearer ${token}`;
  }
  if (options.actor) headers["notelith-actor"] = encodeActor(options.actor);
  const { consistency } = options;
  if (consistency !== undefined && consistency !== "fastest" && consistency !== "newest") {
    throw invalid("consistency", `consistency must be fastest or newest, not ${consistency}`);
  }
  const timeoutMs = checkTimeout(options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const { source = "", gatherReads = true } = options;
  return { addresses, tls, headers, source, timeoutMs, consistency, gatherReads };
}

export function checkTimeout(timeoutMs: number): number {
  if (typeof timeoutMs === "number" && timeoutMs >= 0) return timeoutMs;
  throw invalid("timeoutMs", `timeoutMs must be a number of zero or more, not ${timeoutMs}`);
}

function parseAddress(given: string): Address {
  const text = given.trim();
  const [, name, bracketed, port] = /^(?:([\w.-]+)|\[([\w:.%]+)\]):(\d+)$/.exec(text) ?? [];
  const host = name ?? bracketed;
  if (!host || Number(port) < 1 || Number(port) > 65_535) {
    throw invalid("address", `the address must be like ${DEFAULT_ADDRESS}, not "${text}"`);
  }
  const family = isIP(host);
  const isLoopback = family
    ? LOOPBACK.check(host, family === 4 ? "ipv4" : "ipv6")
    : host.toLowerCase() === "localhost";
  return { text, isLoopback };
}

function encodeActor(actor: string): string {
  try {
    return encodeURIComponent(actor);
  } catch (cause) {
    throw invalid("actor", "the actor is not valid Unicode", cause);
  }
}
