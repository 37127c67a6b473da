// Writes the module `notelith-client/v1`, from which the client also learns its services.

import { readdirSync, writeFileSync } from "node:fs";

const lines = readdirSync("src/gen/notelith/v1")
  .sort()
  .map((name) => `export * from "./notelith/v1/${name.replace(/\.ts$/, ".js")}";\n`);
writeFileSync("src/gen/v1.ts", lines.join(""));
