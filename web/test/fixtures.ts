// A real `notelith explore` on a folder of its own, and a page that must raise no error.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect, type Page, type Response } from "@playwright/test";

const ROOT = resolve(import.meta.dirname, "../..");
const NOTELITH = join(ROOT, ".venv/bin/notelith");

export class Site {
  readonly home = mkdtempSync(join(tmpdir(), "explorer-"));
  readonly folder = join(this.home, "vault");
  url = "";
  #process: ChildProcess | undefined;
  readonly #environment = {
    PATH: process.env.PATH,
    XDG_CONFIG_HOME: this.home,
    NOTELITH_STORE: join(this.home, "store"),
  };

  constructor() {
    cpSync(join(ROOT, "examples/vault"), this.folder, { recursive: true });
  }

  /** Starts it, or starts it again on the same port. */
  async start(): Promise<void> {
    const listen = this.url ? new URL(this.url).host : ":0";
    const words = ["explore", this.folder, "--listen", listen, "--json"];
    const child = spawn(NOTELITH, words, {
      env: this.#environment,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.#process = child;
    for await (const line of createInterface(child.stdout)) {
      this.url = JSON.parse(line).url.split("#")[0];
      return;
    }
    throw new Error("notelith explore did not start");
  }

  async stop(): Promise<void> {
    if (this.#process?.kill()) expect(await once(this.#process, "exit")).toEqual([0, null]);
    this.#process = undefined;
  }

  /** Runs a command on the same store, and returns what it prints. */
  run(words: string[], input = ""): string {
    return execFileSync(NOTELITH, words, {
      env: this.#environment,
      input,
      cwd: ROOT,
      stdio: "pipe",
    }).toString();
  }

  /** Stores notes, by their paths, in a source. */
  load(source: string, notes: Record<string, string | Buffer>): void {
    const folder = mkdtempSync(join(this.home, "notes-"));
    for (const [path, text] of Object.entries(notes)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    this.run(["import", folder, "--source", source]);
  }

  file(path: string): string {
    return readFileSync(join(this.folder, path), "utf8");
  }
}

async function serving(_: object, use: (site: Site) => Promise<void>): Promise<void> {
  const site = new Site();
  await site.start();
  await use(site);
  await site.stop();
  rmSync(site.home, { recursive: true });
}

type Open = (fragment: string) => Promise<Response | null>;

/** `site` is shared, so a test that writes does so in a source of its own. `own` is not. */
export const test = base.extend<{ open: Open; own: Site }, { site: Site }>({
  site: [({ browserName }, use) => serving({ browserName }, use), { scope: "worker" }],
  own: ({ browserName }, use) => serving({ browserName }, use),
  open: ({ page, site }, use) => use((fragment) => page.goto(`${site.url}#/${fragment}`)),
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("console", (message) => {
      // The browser logs each refused call, and those are shown on the page.
      const isCall = /Failed to load resource|net::ERR/.test(message.text());
      if (message.type() === "error" && !isCall) faults.push(message.text());
    });
    page.on("request", (request) => {
      if (!/^(http:\/\/127\.0\.0\.1:|data:|blob:)/.test(request.url())) faults.push(request.url());
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

export function region(page: Page, name: string) {
  return page.getByRole("region", { name, exact: true });
}

export function link(within: Page | ReturnType<Page["locator"]>, name: string | RegExp) {
  return within.getByRole("link", { name, exact: true });
}

export function button(within: Page | ReturnType<Page["locator"]>, name: string | RegExp) {
  return within.getByRole("button", { name, exact: true });
}

export { expect };
