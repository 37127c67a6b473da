import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const browser = process.env.CHROMIUM ?? "chromium";
const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', browser]).toString().trim();

export default defineConfig({
  testDir: "test",
  reporter: "dot",
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: { launchOptions: { executablePath }, viewport: { width: 1280, height: 800 } },
});
