// Makes the archives that the page fetches on demand: clang, HIP's headers and the device library.
// Their content comes from the package @yowasp/clang, and from the ROCm folder that `./dev` puts together.
import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { createTar, parseTar } from "nanotar";

const clangFolder = fileURLToPath(new URL(".", import.meta.resolve("@yowasp/clang")));

const CLANG_HEADERS =
  /^(?:__clang_(?:hip|cuda_complex|cuda_math_forward)|cuda_wrappers\/|opencl-c|(?:__)?(?:std|float)|limits|inttypes|iso646|(?:amd)?gpuintrin)/;
const UNUSED_OF_LIBCXX = /^(?:__cxx03|experimental|ext)\/|modulemap|\.imp$/;
const UNUSED_OF_HIP = /hip_prof_str|hip_api_trace|grid_launch|hiprtc/;

/** Each header's path in the package, its path for clang, and whether it is needed. */
const HEADERS = {
  clang: [["include/", "clang/include/", (path) => CLANG_HEADERS.test(path)]],
  hip: [
    ["include/c++/v1/", "libc++/", (path) => !UNUSED_OF_LIBCXX.test(path)],
    ["include/wasm32-wasip1/", "libc/", () => true],
  ],
};

/** The libraries of C and C++ were set up for WebAssembly. Kernels must see what they would on Linux. */
const CHANGES = {
  "libc/bits/alltypes.h": [["#define _Int64 long long", "#define _Int64 long"]],
  "libc++/__config_site": [
    ["_LIBCPP_HARDENING_MODE_DEFAULT 2", "_LIBCPP_HARDENING_MODE_DEFAULT _LIBCPP_HARDENING_MODE_NONE"],
  ],
  // It specialises a template that libc++ no longer has.
  "rocm/include/hip/amd_detail/amd_math_functions.h": [["#if _LIBCPP_VERSION && __HIP__", "#if 0"]],
};

function changed({ name, data }) {
  const apply = (text, [old, replacement]) => {
    if (!text.includes(old)) throw new Error(`${name} no longer holds ${old}`);
    return text.replace(old, replacement);
  };
  return { name, data: CHANGES[name]?.reduce(apply, Buffer.from(data).toString()) ?? data };
}

function filesIn(folder, prefix, isNeeded) {
  const paths = readdirSync(folder, { recursive: true }).sort();
  const needed = paths.filter((path) => isNeeded(path) && statSync(join(folder, path)).isFile());
  return needed.map((path) => ({ name: prefix + path, data: readFileSync(join(folder, path)) }));
}

function contents(rocm) {
  const resources = parseTar(new Uint8Array(readFileSync(join(clangFolder, "llvm-resources.tar"))));
  const headers = ([from, to, isNeeded]) =>
    resources
      .filter(({ name, data }) => data && name.startsWith(from) && isNeeded(name.slice(from.length)))
      .map(({ name, data }) => ({ name: to + name.slice(from.length), data }));
  return {
    clang: [...filesIn(clangFolder, "modules/", (path) => path.endsWith(".wasm")), ...HEADERS.clang.flatMap(headers)],
    hip: [
      ...HEADERS.hip.flatMap(headers),
      ...filesIn(rocm, "rocm/", (path) => /^(include|share)\/hip\//.test(path) && !UNUSED_OF_HIP.test(path)),
    ],
    library: filesIn(rocm, "rocm/", (path) => path.endsWith(".bc") && !path.includes("asanrtl")),
  };
}

const hash = (...parts) =>
  parts
    .reduce((sum, part) => sum.update(part), createHash("sha256"))
    .digest("hex")
    .slice(0, 12);

/** Compressing clang takes a while, so the result is kept beside ROCm's files. */
function make(rocm) {
  const recipe = hash(readFileSync(new URL(import.meta.url)), readFileSync(join(clangFolder, "../package.json")));
  const folder = `${rocm}-packs-${recipe}`;
  if (existsSync(folder)) return folder;
  const scratch = `${folder}.${process.pid}`;
  mkdirSync(scratch);
  for (const [name, files] of Object.entries(contents(rocm))) {
    const packed = gzipSync(createTar(files.map(changed), { attrs: { mtime: 0 } }), { level: 9 });
    // Under a name that ends in .gz, some servers would have the browser unpack it.
    writeFileSync(join(scratch, `${name}-${hash(packed)}.pack`), packed);
  }
  renameSync(scratch, folder);
  return folder;
}

/** Puts the packs and their licences in `site`. */
export function addPacks(site, rocm) {
  rmSync(join(site, "packs"), { recursive: true, force: true });
  cpSync(make(rocm), join(site, "packs"), { recursive: true });
  cpSync(join(rocm, "licenses"), join(site, "packs/licenses"), { recursive: true });
  cpSync(new URL("packs-notice.txt", import.meta.url), join(site, "packs/licenses/NOTICE.txt"));
}

/** Describes the packs of `site`, as src/frontend/packs.ts needs. */
export function packsOf(site) {
  const folder = join(site, "packs");
  if (!existsSync(folder)) return null;
  const names = readdirSync(folder).filter((name) => name.endsWith(".pack"));
  const entry = (name) => [name.split("-")[0], { file: `packs/${name}`, bytes: statSync(join(folder, name)).size }];
  return Object.fromEntries(names.map(entry));
}
