// What a generation was made from, read back from its manifest. Each reader checks only what it uses, so that a
// part that it cannot read, as one that a newer gpunode wrote, does not hide the rest.
import * as z from "zod";
import type { Facts } from "../../model/facts/facts";
import { cudaPin, cudnnPin, openblasPin, type Part, type Pin, pins } from "../../model/pins";
import type { App } from "../../model/stack";
import { kinds } from "../apps/kinds";

const source = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("git"), commit: z.string().regex(/^[0-9a-f]{40,64}$/) }),
  z.object({ kind: z.enum(["archive", "folder"]), sha256: z.string().regex(/^[0-9a-f]{64}$/) }),
]);

const manifestToPin = z.object({
  format: z.literal(1),
  cuda: cudaPin,
  cudnn: cudnnPin.optional(),
  nccl: pins.nccl.optional(),
  openblas: z
    .union([openblasPin, z.object({ from: z.literal("source"), version: z.string(), source })])
    .optional(),
  apps: z
    .array(z.object({ name: z.string(), source, compiler: z.string().optional() }).pipe(pins.apps))
    .default([]),
});

/** The pins of one node, in the lock's form. */
export type Pins = { [P in Exclude<Part, "apps">]?: Pin<P> } & { cuda: Pin<"cuda">; apps: Pin<"apps">[] };

/** Undefined where the generation has no manifest that can be read. */
export function pinsOf(facts: Facts, generation: string): Pins | undefined {
  const { data } = manifestToPin.safeParse(facts.generations[generation]?.manifest);
  if (!data) return undefined;
  const { cuda, cudnn, nccl, openblas, apps } = data;
  return { cuda, cudnn, nccl, openblas, apps };
}

export const manifestToAudit = z.object({
  os: z.string(),
  gencode: z.array(z.string()),
  cuda: z.object({ version: z.string().regex(/^\d+(\.\d+)*$/) }),
  openblas: z.unknown().optional(),
  apps: z.array(z.object({ name: z.string(), kind: z.string() })).default([]),
});

const options = z.custom<App["options"]>((it) => typeof it === "object" && it !== null);
const versioned = z.object({ version: z.string().regex(/^[\d.]+$/) });
export const manifestToVerify = z.object({
  cuda: versioned,
  cudnn: versioned.optional(),
  nccl: versioned.optional(),
  openblas: versioned.optional(),
  apps: z
    .array(
      z.object({
        name: z.string().regex(/^[\w.-]+$/),
        kind: z.enum(["caffe", "kaldi", "own"]),
        options,
        check: z.string().optional(),
      }),
    )
    .optional(),
});

/** Only what is safe to write, unquoted, into shell and Tcl. */
export const safeWord = /^[\w.+-]+$/;
const named = z.object({ version: z.string() });
export const manifestToOffer = z.object({
  versionName: z.string().regex(safeWord).optional(),
  cuda: named,
  cudnn: named.optional(),
  nccl: named.optional(),
  openblas: z.unknown().optional(),
  gencode: z.array(z.string().regex(/^arch=\w+,code=\w+$/)),
  apps: z
    .array(
      z.object({
        name: z.string().regex(safeWord),
        kind: z.custom<App["kind"]>((it) => typeof it === "string" && Object.hasOwn(kinds, it)),
        source: z.unknown().optional(),
        options,
      }),
    )
    .optional(),
});
