// Each way of using gfxc outside the checkout, starting from an empty folder and following the docs.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Page } from "@playwright/test";
import { ADD, assembly, test as base, compiled, expect, gfxc, ir, open, ROOT, shownIn } from "../support";

interface Folder {
  path: string;
  write(files: Record<string, string>): void;
  run(program: string, ...words: string[]): string;
}

const temporary = () => mkdtempSync(join(tmpdir(), "gfxc-outside-"));

const test = base.extend<{ folder: Folder }, { packed: (ending: string) => string }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  folder: async ({}, use) => {
    const path = temporary();
    await use({
      path,
      write(files) {
        for (const [name, text] of Object.entries(files)) {
          mkdirSync(dirname(join(path, name)), { recursive: true });
          writeFileSync(join(path, name), text);
        }
      },
      run: (program, ...words) => execFileSync(program, words, { cwd: path, encoding: "utf8", stdio: "pipe" }),
    });
    rmSync(path, { recursive: true });
  },
  packed: [
    // biome-ignore lint/correctness/noEmptyPattern: as above.
    async ({}, use) => {
      const path = temporary();
      execFileSync("node", [join(ROOT, "npm/build.js"), path], { stdio: "pipe" });
      await use((ending) => join(path, readdirSync(path).find((name) => name.endsWith(ending)) ?? ""));
      rmSync(path, { recursive: true });
    },
    { scope: "worker", timeout: 120_000 },
  ],
});

const tool = (name: string) => join(ROOT, "node_modules/.bin", name);

function install(folder: Folder, tarball: string) {
  folder.write({ "package.json": '{ "type": "module" }' });
  folder.run("npm", "install", "--offline", "--no-audit", "--no-fund", tarball);
}

test("the npm package compiles in Node, as the command line does, and has types", async ({ folder, packed }) => {
  install(folder, packed(".tgz"));
  folder.write({
    "readme.js": shownIn("npm/README.md", "await compile"),
    "all.js": `import { writeFileSync } from "node:fs";
      import { compile } from "gfxc";
      const source = ${JSON.stringify(ADD)};
      const { codeObject, ...report } = await compile(source, { cpu: "gfx942", fileType: "obj" });
      writeFileSync("npm.o", codeObject);
      const [bad, typo] = [await compile("define oops"), await compile(source, { mcpu: "gfx942" }).catch(String)];
      const { functions } = await compile(source, { encodings: true });
      console.log(JSON.stringify({ report, bad, typo, last: functions[0].instructions.at(-1) }));`,
    "typed.ts": `import { compile, type Report } from "gfxc";
      import { definePlayground } from "gfxc/embed";
      const report: Report = await compile("", { cpu: "gfx942" });
      export const size: number | undefined = report.functions[0]?.frame.size;
      definePlayground("/gfxc/");
      // @ts-expect-error
      report.functions[0]?.frame.sighs;`,
  });
  expect(folder.run("node", "readme.js")).toContain("v_add_f32");
  const { report, bad, typo, last } = JSON.parse(folder.run("node", "all.js"));
  expect(report).toEqual(JSON.parse(gfxc(["-", "-mcpu=gfx942", "--report"], ADD)));
  gfxc(["-", "-mcpu=gfx942", "-filetype=obj", "-o", join(folder.path, "cli.o")], ADD);
  expect(readFileSync(join(folder.path, "npm.o"))).toEqual(readFileSync(join(folder.path, "cli.o")));
  expect(bad).toMatchObject({ assembly: null, diagnostics: [{ severity: "error" }] });
  expect(typo).toContain("gfxc has no option mcpu");
  expect(last.encoding.dwords).toEqual([0xbe801d1e]);
  folder.run(tool("tsc"), "--strict", "--noEmit", "--module", "nodenext", "typed.ts");
});

test("the npm package compiles and embeds in a site built by Vite", async ({ page, site, folder, packed }) => {
  install(folder, packed(".tgz"));
  cpSync(join(folder.path, "node_modules/gfxc/site"), join(folder.path, "public/gfxc"), { recursive: true });
  folder.write({
    "index.html": `<!doctype html><link rel="icon" href="data:,"><output></output>
      ${shownIn("npm/README.md", "<gfxc-playground")}<script type="module" src="./main.js"></script>`,
    "main.js": `import { compile } from "gfxc";
      import { definePlayground } from "gfxc/embed";
      definePlayground("gfxc");
      compile(${JSON.stringify(ADD)}, { fileType: "obj" }).then(({ assembly, codeObject }) => {
        document.querySelector("output").textContent = new TextDecoder().decode(codeObject.slice(1, 4)) + assembly;
      });`,
  });
  folder.run(tool("vite"), "build", "--base", "./");
  site.folder = join(folder.path, "dist");
  await page.goto(site.url);
  await expect(page.locator("output")).toContainText(/^ELF.*v_add_u32/s);
  await expect(assembly(page)).toContainText("s_setpc_b64");
});

test("a site made of archives opens an old link with the release that made it", async ({
  page,
  site,
  folder,
  packed,
}) => {
  folder.run("tar", "-xzf", packed(".tar.gz"), "--one-top-level=dist", "--strip-components=1");
  const add = (tag: string) => {
    folder.write({ "dist/tag.txt": tag });
    folder.run(join(ROOT, "tools/add_release.py"), "dist", "site", tag);
  };
  for (const tag of ["v0.9.0", "v0.10.0", "v0.0.1"]) add(tag);
  expect(readFileSync(join(folder.path, "site/tag.txt"), "utf8")).toBe("v0.10.0");
  expect(() => add("v0.9.0")).toThrow("has v0.9.0 already");

  site.folder = join(folder.path, "site");
  await open(page, site, ADD);
  const fragment = await page.evaluate(async (source) => {
    const { default: instantiate, answer } = await import(new URL("compiler.js", location.href).href);
    await instantiate();
    return answer("encodeLink", { request: { source }, version: "0.0.1", outputHash: 1 })[1];
  }, ADD);
  for (const start of ["", "v0.9.0/"]) {
    await page.goto("about:blank");
    await page.goto(site.url + start + fragment);
    const offer = page.getByRole("link", { name: "Open it in gfxc 0.0.1" });
    await expect(offer).toHaveAttribute("href", `${site.url}v0.0.1/${fragment}`);
  }
  await page.getByRole("link", { name: "Open it in gfxc 0.0.1" }).click();
  await expect(page).toHaveURL(/v0\.0\.1\/#v1\./);
  await expect(assembly(page)).toContainText("v_add_u32");
});

const DOCS = "docs/links-and-embeds.md";

/** The page has the block that the docs show, and after it one that is not marked. */
async function expectOneEmbed(page: Page, url: string) {
  await page.goto(url);
  await compiled(page);
  await expect(assembly(page)).toContainText("v_lshlrev_b32");
  await expect(page.getByText("for gfx1100 on")).toBeVisible();
  await expect(page.getByRole("tab")).toHaveText(["Stack frames"]);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(page.locator("gfxc-playground")).toHaveCount(1);
  await expect(page.locator("pre", { hasText: "@plain" })).toBeVisible();

  // The site must not take these keys for its own.
  await ir(page).focus();
  for (const key of [";", "s", "/", "?", "ArrowLeft", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(ir(page)).toContainText(";s/?");
  await expect(page).toHaveURL(url);
}

test("a marked block becomes an embed in mdBook", async ({ page, site, otherSite, folder }) => {
  folder.write({
    "book.toml": '[book]\ntitle = "Book"\n',
    "theme/head.hbs": shownIn(DOCS, "mdbook.js").replace("https://example.org/gfxc/", site.url),
    "src/SUMMARY.md": "- [First](first.md)\n- [Second](second.md)\n",
    "src/first.md": `${shownIn(DOCS, "llvm,gfxc")}\n\`\`\`llvm\ndeclare void @plain()\n\`\`\`\n`,
    "src/second.md": "Nothing.\n",
  });
  folder.run("mdbook", "build");
  otherSite.folder = join(folder.path, "book");
  await expectOneEmbed(page, `${otherSite.url}first.html`);
});

test("a marked block becomes an embed in Sphinx", async ({ page, site, otherSite, folder }) => {
  cpSync(join(ROOT, "integrations/sphinx/gfxc_sphinx.py"), join(folder.path, "gfxc_sphinx.py"));
  const block = shownIn(DOCS, ":gfxc:").replace(":gfxc:", ":linenos:\n   :caption: Its caption\n   :gfxc:");
  folder.write({
    "conf.py": `import sys\nsys.path.append(".")\nhtml_theme_options = {"navigation_with_keys": True}
${shownIn(DOCS, "gfxc_url").replace("https://example.org/gfxc/", site.url)}`,
    "index.rst": `Title\n=====\n\n${block}\n.. code-block:: llvm\n\n   declare void @plain()\n\n.. toctree::\n\n   second\n`,
    "second.rst": "Second\n======\n",
  });
  folder.run("sphinx-build", "-W", ".", "out");
  otherSite.folder = join(folder.path, "out");
  await expectOneEmbed(page, `${otherSite.url}index.html`);
  await expect(page.getByText("Its caption")).toBeVisible();
  expect(readFileSync(join(folder.path, "out/second.html"), "utf8")).not.toContain("embed.js");

  folder.write({ "second.rst": `Second\n======\n\n${block.replace("cpu=", "mcpu=")}` });
  expect(() => folder.run("sphinx-build", "-W", ".", "out")).toThrow("gfxc has no attribute mcpu");
  folder.write({ "second.rst": `Second\n======\n\n${block.replace("frames", "stack")}` });
  expect(() => folder.run("sphinx-build", "-W", ".", "out")).toThrow("gfxc has no pane stack");
});
