import { createHash } from "node:crypto";
import type { AppSetting } from "../recipes/apps/settings";
import { remembered } from "../system/remembered";
import type { Pin, PinnedPackage } from "./pins";
import type { Location, PinnedFile, PinnedSource } from "./source";

export type App = Omit<AppSetting, "source"> & { source: PinnedSource; compiler?: string; revision: number };

export type Toolkit =
  Exclude<Pin<"cuda">, { from: "runfile" }> | (Extract<Pin<"cuda">, { from: "runfile" }> & PinnedFile);

export type Cudnn =
  Extract<Pin<"cudnn">, { from: "repository" }> | ({ from: "archive"; version: string } & PinnedFile);

export type Openblas =
  | { from: "distribution"; version: string; packages: PinnedPackage[] }
  | {
      from: "source";
      version: string;
      source: PinnedSource;
      options: Record<string, string>;
      packages: string[];
    };

/** Exactly what one node should run: its settings with every wish resolved. Plain JSON, with no secret. */
export interface Stack {
  /** Such as `debian12`. */
  os: string;
  /** As `uname -m` prints it. */
  machine: string;
  /** Absent when nothing comes from NVIDIA's repository. `location` is that of its package. */
  repository?: Pin<"repository"> & { location?: Location };
  /** Absent when the node's own driver is left alone. */
  driver?: Pin<"driver">;
  cuda: Toolkit;
  cudnn?: Cudnn;
  openblas?: Openblas;
  nccl?: Pin<"nccl">;
  apps?: App[];
  gencode: string[];
  /** What LD_LIBRARY_PATH holds: the whole toolkit, nothing, or only what no wheel brings. */
  libraryPath: boolean | "auto";
  /** Absent where gpunode sets the environment, and leaves a /usr/local/cuda of the owner's where it is. */
  environment?: "keep" | "take-over";
  /** How many generations to keep, the current one included. Absent for the default. */
  keep?: number;
  proxy?: string;
  /** As a location, since the folder's path differs between checkouts and must be in no digest. */
  mirror?: { location: string };
  /**
   * A card is newer than the catalog, and only its driver can say what it is. So only the driver is applied,
   * and the rest of this stack is a placeholder until the next plan.
   */
  driverOnly?: true;
}

/** Where a file comes from, and how big it is, does not change what it is. */
const incidental = new Set(["location", "url", "size", "installedSize"]);

/** A short digest that does not depend on key order, since Pulumi does not keep it. */
export const digest = remembered((value: unknown): string => {
  const text = JSON.stringify(value, (key, item: unknown) => {
    if (incidental.has(key)) return undefined;
    if (item === null || typeof item !== "object" || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return createHash("sha256").update(text).digest("hex").slice(0, 10);
});

/** What goes into a generation. The driver and the environment are outside it. */
export function generationContent(stack: Stack): object {
  const { os, machine, cuda, cudnn, openblas, nccl, apps, gencode } = stack;
  return { os, machine, cuda, cudnn, openblas, nccl, apps, gencode };
}

/** Checking one node asks for its id dozens of times. A stack's parts may be replaced, but are never changed. */
let last: { parts: unknown[]; id: string } | undefined;

/** Equal stacks have equal ids on every node. */
export function generationId(stack: Stack): string {
  const content = generationContent(stack);
  const parts = Object.values(content);
  if (!last?.parts.every((it, index) => it === parts[index]))
    last = { parts, id: `cuda-${stack.cuda.version}-${digest(content)}` };
  return last.id;
}

export const generationsFolder = "/opt/gpunode/generations";

export function generationPath(stack: Stack): string {
  return `${generationsFolder}/${generationId(stack)}`;
}

/** The CUDA release in a generation's id. */
export function cudaOf(generation: string): string {
  return generation.split("-")[1] ?? "0";
}

/** The id of the generation that a path lies in. /opt/gpunode may be a link, so the start does not tell. */
export function generationOf(path: string): string | undefined {
  return /\/generations\/(cuda-[\d.]+-[0-9a-f]{10})(\/|$)/.exec(path)?.[1];
}
