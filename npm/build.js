// Packs what is in dist/ into the folder that it is given: as an npm tarball, and as an archive for a file server.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const destination = resolve(process.argv[2] ?? join(root, "target/packages"));
const scratch = mkdtempSync(join(tmpdir(), "gfxc-package-"));
const staging = join(scratch, "package");
const read = (...path) => readFileSync(join(...path), "utf8");
const run = (program, words, cwd) => execFileSync(program, words, { cwd, stdio: ["ignore", 2, 2] });
const version = /^version = "(.*)"/m.exec(read(root, "Cargo.toml"))[1];

/** See src/bindings.d.ts. */
const bindings = {
  name: "bindings",
  setup(plugin) {
    plugin.onResolve({ filter: /^bindings:/ }, ({ path }) => ({ path: path.split(":")[1], namespace: "bindings" }));
    plugin.onLoad({ filter: /./, namespace: "bindings" }, async ({ path }) => {
      const entryPoints = [join(root, `dist/${path}.js`)];
      const made = await build({ entryPoints, format: "cjs", define: { "import.meta.url": '""' }, write: false });
      return {
        contents: `export default () => { const module = {};\n${made.outputFiles[0].text}\nreturn module.exports; };`,
      };
    });
  },
};

function writeTypes() {
  const made = join(scratch, "types");
  const flags = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--outDir", made];
  run(join(root, "node_modules/.bin/tsc"), ["--project", "npm", ...flags], root);
  cpSync(join(made, "web/src/compiler/types.d.ts"), join(staging, "types.d.ts"));
  for (const name of ["index.d.ts", "embed.d.ts"]) {
    writeFileSync(join(staging, name), read(made, "npm/src", name).replaceAll("../../web/src/compiler/", "./"));
  }
}

try {
  const site = `gfxc-site-${version}`;
  mkdirSync(destination, { recursive: true });
  cpSync(join(root, "dist"), join(scratch, site), { recursive: true, filter: (path) => !path.endsWith(".stage") });
  for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) {
    for (const folder of [site, "package"]) cpSync(join(root, name), join(scratch, folder, name));
  }
  run("tar", ["-czf", join(destination, `${site}.tar.gz`), site], scratch);

  const entryPoints = ["index", "embed"].map((name) => join(root, `npm/src/${name}.ts`));
  await build({ entryPoints, outdir: staging, bundle: true, format: "esm", target: "es2022", plugins: [bindings] });
  writeTypes();
  // Few who install the package want clang, which is ten times its size.
  const filter = (path) => path !== join(scratch, site, "packs");
  cpSync(join(scratch, site), join(staging, "site"), { recursive: true, filter });
  cpSync(join(root, "npm/README.md"), join(staging, "README.md"));
  const manifest = { ...JSON.parse(read(root, "npm/package.json")), version };
  writeFileSync(join(staging, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  run("npm", ["pack", "--silent", "--pack-destination", destination], staging);
} finally {
  rmSync(scratch, { recursive: true });
}
