// Writes the Pulumi project that lets plain `pulumi` work in a fleet's folder.
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { componentName, projectName } from "./state/backend";

const provider = "node_modules/gpunode/bin";

const files = {
  "Pulumi.yaml": `name: ${projectName}
description: GPU servers, as fleet.yaml describes them
runtime:
  name: nodejs
  options:
    typescript: false
main: index.cjs
backend:
  url: file://.
plugins:
  providers:
    - name: gpunode
      path: ${provider}
`,
  "index.cjs": `const { configuredFleet, GpuFleet } = require("gpunode");

module.exports = { nodes: new GpuFleet("${componentName}", configuredFleet()).nodes };
`,
  "package.json": `{\n  "private": true\n}\n`,
  ".gitignore": "/node_modules/\n/.pulumi/\n",
};

/**
 * Returns the names of what it made. It overwrites nothing, and leaves a folder that holds another Pulumi
 * project as it is. The packages are links to this gpunode's own, so nothing is downloaded.
 */
export function writeProject(dir: string): string[] {
  const project = path.join(dir, "Pulumi.yaml");
  if (existsSync(project) && !readFileSync(project, "utf8").includes(provider)) return [];

  const made = [];
  mkdirSync(dir, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    if (lstatSync(path.join(dir, name), { throwIfNoEntry: false })) continue;
    writeFileSync(path.join(dir, name), text, { flag: "wx" });
    made.push(name);
  }
  // Pulumi's language host looks for its SDK from the project's folder.
  for (const name of ["gpunode", "@pulumi/pulumi"]) {
    const link = path.join(dir, "node_modules", name);
    if (existsSync(link)) continue;
    mkdirSync(path.dirname(link), { recursive: true });
    // A link dangles once gpunode has moved.
    rmSync(link, { force: true });
    symlinkSync(path.dirname(require.resolve(`${name}/package.json`)), link, "dir");
    made.push(`node_modules/${name}`);
  }
  return made;
}
