// Bundles the TypeScript and styles beside the compiler that Trunk has built.
// Trunk runs it on its staging folder. `node web/build.js` alone refreshes dist/ without rebuilding the compiler.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { addPacks, packsOf } from "./packs.js";

const web = fileURLToPath(new URL(".", import.meta.url));
const outdir = process.env.TRUNK_STAGING_DIR ?? join(web, "../dist");
const common = { absWorkingDir: web, outdir, bundle: true, minify: true, target: "es2022", logLevel: "warning" };
const filesIn = (folder) => readdirSync(folder).sort();

const textsIn = (folder) => filesIn(join(web, folder)).map((name) => readFileSync(join(web, folder, name), "utf8"));
const examples = [...textsIn("examples"), ...textsIn("source-examples")];
const scripts = { ...common, format: "iife" };

// The element's styles go in a shadow root, so its script holds them as text. They are known once it has been bundled.
const editor = (styles) =>
  build({
    ...scripts,
    entryPoints: { "embed-editor": "src/embed/editor.tsx" },
    define: { EMBED_STYLES: JSON.stringify(styles) },
    write: false,
  });
const output = ({ outputFiles }, ending) => outputFiles.find(({ path }) => path.endsWith(ending)).text;
const styles = output(await editor(""), ".css");
writeFileSync(join(outdir, "embed-editor.js"), output(await editor(styles), ".js"));

/** What it imports on demand is split off. The parts are named by their hashes, so that two releases cannot mix. */
async function buildPage() {
  for (const name of filesIn(outdir)) if (name.startsWith("page-")) rmSync(join(outdir, name));
  const { metafile } = await build({
    ...common,
    entryPoints: { page: "src/page/main.tsx" },
    define: { EXAMPLES: JSON.stringify(examples) },
    format: "esm",
    splitting: true,
    chunkNames: "page-[hash]",
    metafile: true,
  });
  // page.css has the styles of all parts.
  for (const name of filesIn(outdir)) if (/^page-.*\.css$/.test(name)) rmSync(join(outdir, name));

  // Else the browser would learn of the parts that page.js needs only once it has that.
  const [, { imports }] = Object.entries(metafile.outputs).find(([path]) => basename(path) === "page.js");
  const needed = imports.filter(({ kind }) => kind === "import-statement");
  const links = needed.map(({ path }) => `<link rel="modulepreload" href="${basename(path)}">`).join("");
  const index = join(outdir, "index.html");
  writeFileSync(index, readFileSync(index, "utf8").replace(/(<link rel="modulepreload"[^>]*>)*(?=<\/head>)/, links));
}

const entryPoints = {
  embed: "src/embed/script.ts",
  mdbook: "src/embed/mdbook.ts",
  iframe: "src/embed/iframe.tsx",
  host: "src/embed/host.ts",
};
await build({ ...scripts, entryPoints });
await buildPage();
await build({ ...common, entryPoints: { worker: "src/compiler/worker.ts" }, format: "esm" });
// `./dev` names ROCm's files, unless the site is to be without clang. A refresh of dist/ keeps the packs that it has.
if (process.env.GFXC_ROCM) addPacks(outdir, process.env.GFXC_ROCM);
await build({
  ...common,
  entryPoints: { "frontend-worker": "src/frontend/worker.ts" },
  format: "esm",
  external: ["node:*"],
  define: { PACKS: JSON.stringify(packsOf(outdir)) },
});
cpSync(join(web, "static"), outdir, { recursive: true });

// The service worker's text changes with every release, which is what makes browsers install it again.
const files = filesIn(outdir).filter((name) => /\.(html|js|css|svg|wasm)$/.test(name) && name !== "offline.js");
const hash = createHash("sha256");
for (const name of files) hash.update(readFileSync(join(outdir, name)));
await build({
  ...common,
  entryPoints: { offline: "src/offline/worker.ts" },
  define: { FILES: JSON.stringify(files), RELEASE: JSON.stringify(hash.digest("hex").slice(0, 16)) },
});
