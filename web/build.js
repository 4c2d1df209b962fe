// Bundles the TypeScript and styles beside the compiler that Trunk has built.
// Trunk runs it on its staging folder. `node web/build.js` alone refreshes dist/ without rebuilding the compiler.
import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const web = fileURLToPath(new URL(".", import.meta.url));
const outdir = process.env.TRUNK_STAGING_DIR ?? join(web, "../dist");
const common = { absWorkingDir: web, outdir, bundle: true, minify: true, target: "es2022", logLevel: "warning" };
const filesIn = (folder) => readdirSync(folder).sort();

const examples = filesIn(join(web, "examples")).map((name) => readFileSync(join(web, "examples", name), "utf8"));
const embedStyles = await build({ ...common, entryPoints: ["src/style/embed.css"], write: false });
const define = { EXAMPLES: JSON.stringify(examples), EMBED_STYLES: JSON.stringify(embedStyles.outputFiles[0].text) };

const entryPoints = [
  { out: "page", in: "src/page/main.tsx" },
  { out: "page", in: "src/style/page.css" },
  { out: "embed", in: "src/embed/script.ts" },
  { out: "mdbook", in: "src/embed/mdbook.ts" },
  { out: "embed-editor", in: "src/embed/editor.tsx" },
  { out: "iframe", in: "src/embed/iframe.tsx" },
  { out: "host", in: "src/embed/host.ts" },
];
await build({ ...common, entryPoints, define, format: "iife" });
await build({ ...common, entryPoints: { worker: "src/compiler/worker.ts" }, format: "esm" });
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
