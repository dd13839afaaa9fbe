// Makes dist/gpunode.js, the command line in one file: finding and reading its 300 files took a third of its start.
// Each of them still runs only when it is first needed. The Pulumi components and the provider run from tsc's output.
const { readdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const path = require("node:path");
const { build } = require("esbuild");
const { dependencies } = require("../package.json");

// The others stay outside: few runs load them, or, like ssh2, they have native parts and must get security updates.
const inside = ["commander", "fastest-levenshtein", "p-limit", "yaml", "zod"];

const root = path.dirname(require.resolve("../package.json"));
// zod has its messages in some sixty languages, and loads the English by itself.
const withoutLocales = {
  name: "without-locales",
  setup: (it) =>
    it.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({ contents: "export {}" })),
};

const options = {
  absWorkingDir: root,
  entryPoints: ["cli/main.ts"],
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["gpunode", ...Object.keys(dependencies).filter((it) => !inside.includes(it))],
  // zod would write and compile code for each schema, which a run that uses it a few times does not win back.
  banner: { js: '"use strict"; globalThis.__zod_globalConfig = { jitless: true };' },
  minifyWhitespace: true,
  lineLimit: 200,
  metafile: true,
  write: false,
  plugins: [withoutLocales],
};

function licenceOf(folder) {
  const name = readdirSync(path.join(root, folder)).find((it) => /^licen[sc]e/i.test(it));
  const { license, author } = JSON.parse(readFileSync(path.join(root, folder, "package.json"), "utf8"));
  const text = name
    ? readFileSync(path.join(root, folder, name), "utf8")
    : `${license}; ${author?.name ?? author}\n`;
  return `== ${folder.replace(/.*node_modules\//, "")} ==\n\n${text}`;
}

/** Whole or not at all, since a gpunode may be starting meanwhile. */
function write(name, text) {
  const file = path.join(root, "dist", name);
  writeFileSync(`${file}.${process.pid}`, text);
  renameSync(`${file}.${process.pid}`, file);
}

build(options).then(
  ({ outputFiles, metafile }) => {
    const packages = Object.keys(metafile.inputs).flatMap(
      (it) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(it)?.[0] ?? [],
    );
    write("gpunode.js", outputFiles[0].text);
    write("gpunode.licenses.txt", [...new Set(packages)].sort().map(licenceOf).join("\n"));
  },
  // esbuild has printed the errors.
  () => (process.exitCode = 1),
);
