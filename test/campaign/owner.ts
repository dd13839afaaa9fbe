// The node's owner, who was there before gpunode and goes on working between its runs.
import fs from "node:fs";
import path from "node:path";
import type { Lab, LabNode, Result } from "../lab";
import { outputOf } from "../lab/processes";
import type { Scenario } from "./scenarios";

const script = fs.readFileSync(path.join(__dirname, "owner.sh"), "utf8");

async function act(node: LabNode, ...args: string[]): Promise<string> {
  return outputOf(`The owner's ${args[0]}`, await node.root(script, args));
}

const complaints = ({ code, stdout, stderr }: Result): string[] =>
  code === 0 && stdout === "" ? [] : [`${stdout}${stderr}`.trim()];

export async function settle(lab: Lab, node: LabNode, { ownersCuda }: Scenario): Promise<void> {
  await act(node, "settle");
  if (ownersCuda === "loader") await act(node, "cuda_in_loader");
  if (ownersCuda === "packages")
    await act(
      node,
      "cuda_from_packages",
      fs.readFileSync(lab.repository.keyFile, "utf8"),
      lab.repository.url,
    );
}

export const copyIntoCuda = (node: LabNode): Promise<string> => act(node, "copy_in", "libnvinfer.so.10");

/** Adds a line, a file and, `withApt`, packages. Says what went wrong. */
export async function carryOn(node: LabNode, withApt: boolean): Promise<string[]> {
  return complaints(await node.root(script, withApt ? ["carry_on", "with-apt"] : ["carry_on"]));
}

/** The owner's lines, packages and files that are gone. */
export async function whatIsLost(node: LabNode): Promise<string[]> {
  return (await act(node, "lost")).split("\n").filter(Boolean);
}

export async function whyAptIsUnwell(node: LabNode): Promise<string[]> {
  return complaints(await node.root("dpkg --audit && apt-get -qq check"));
}
