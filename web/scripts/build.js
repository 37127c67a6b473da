// Bundles the explorer into the Python package, which serves it.

import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const OUT = "../service/notelith/server/http/static";
const inputs = new Set();

/** Bundles one entry point, and returns the names of its own files. */
async function bundle(entry, options) {
  const { metafile } = await build({
    entryPoints: [entry],
    outdir: OUT,
    entryNames: "[name]-[hash]",
    chunkNames: "part-[hash]",
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    legalComments: "none",
    metafile: true,
    logLevel: "warning",
    ...options,
  });
  for (const input of Object.keys(metafile.inputs)) inputs.add(input);
  const [name, output] = Object.entries(metafile.outputs).find(([, o]) => o.entryPoint === entry);
  return {
    name: basename(name),
    imports: output.imports.filter((i) => i.kind !== "dynamic-import"),
  };
}

/** The licence of each library in the bundles, which must travel with its code. */
function notices() {
  const folders = [...inputs].map((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]);
  return [...new Set(folders.filter(Boolean))].sort().map((folder) => {
    const about = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((name) => /^(licen[sc]e|notice)/i.test(name));
    const texts = files.map((name) => readFileSync(join(folder, name), "utf8").trim());
    return [`${about.name} ${about.version} (${about.license})`, ...texts].join("\n\n");
  });
}

rmSync(OUT, { recursive: true, force: true });
mkdirSync(OUT, { recursive: true });
const worker = await bundle("src/graph/layout-worker.ts");
const styles = await bundle("src/styles/explorer.css");
const main = await bundle("src/main.tsx", {
  splitting: true,
  define: { LAYOUT_WORKER: JSON.stringify(worker.name), "process.env.NODE_ENV": '"production"' },
});
const files = [
  `<link rel="stylesheet" href="${styles.name}">`,
  `<script type="module" src="${main.name}"></script>`,
  ...main.imports.map(({ path }) => `<link rel="modulepreload" href="${basename(path)}">`),
];
cpSync("src/icon.svg", join(OUT, "icon.svg"));
writeFileSync(join(OUT, "libraries.txt"), `${notices().join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
// Last, since the server takes it to mean that the explorer is built.
const page = readFileSync("src/index.html", "utf8");
writeFileSync(join(OUT, "index.html"), page.replace("<!-- files -->", files.join("\n    ")));
