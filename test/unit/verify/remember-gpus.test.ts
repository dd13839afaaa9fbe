import fc from "fast-check";
import { lostDriverFiles } from "../../../model/facts/driver-files";
import type { Facts } from "../../../model/facts/facts";
import { failedGpus, type KnownGpu, knownGpusText, missingGpus } from "../../../model/facts/known-gpus";
import type { GpuVerdict } from "../../../model/verification";
import { parseProbe } from "../../../node/probe/parse";
import { acceptGpus, rememberGpus } from "../../../node/verify/remember-gpus";
import { overallStatus } from "../../../recipes/verify/verdict";

const bus = (slot: number): string => `0000:0${slot}:00.0`;
const card = (slot: number, pciId = "2204"): string => `pci ${bus(slot)} 0x${pciId} 0x030000 nvidia`;

function factsOf(lines: string[], known?: KnownGpu[]): Facts {
  const note = known ? knownGpusText(known).replace(/^(?=.|\n)/gm, "note gpus ") : "";
  const facts = parseProbe([...lines, note, "end yes"].join("\n"));
  if (!facts) throw new Error("It was not parsed.");
  return facts;
}

const events = ["passed", "failed", "not-tested", "node's fault", "absent"] as const;
type Event = (typeof events)[number];

test("a GPU is broken from when it fails or vanishes until it is seen to pass, whatever runs between", () => {
  const run = fc.array(fc.constantFrom(...events), { minLength: 3, maxLength: 3 });
  fc.assert(
    fc.property(fc.array(run, { maxLength: 6 }), (runs) => {
      let known: KnownGpu[] = [];
      const hasFailed = [false, false, false];
      for (const happened of [["passed", "passed", "passed"] satisfies Event[], ...runs]) {
        const cards = happened.flatMap((it, slot) => (it === "absent" ? [] : card(slot)));
        const gpus = happened.flatMap((it, slot): GpuVerdict[] => {
          const gpu = { busId: bus(slot), name: "a GPU", detail: 'It said "x".\nAnd more.' };
          if (it === "passed" || it === "failed") hasFailed[slot] = it === "failed";
          if (it === "absent") return [];
          return [
            it === "node's fault" ? { ...gpu, status: "failed", isNodesFault: true } : { ...gpu, status: it },
          ];
        });
        const seen = { status: overallStatus(gpus, []), deviceQuery: null, gpus, problems: [] };
        const result = rememberGpus(seen, factsOf(cards, known));
        known = result.known;
        const after = factsOf(cards, known);
        const broken = happened.flatMap((it, slot) => (it === "absent" || hasFailed[slot] ? bus(slot) : []));
        expect([...failedGpus(after), ...missingGpus(after)].map((it) => it.busId).sort()).toEqual(broken);
        expect(result.verification.status === "failed").toBe(
          broken.length > 0 || happened.includes("node's fault"),
        );
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

const failed: KnownGpu = { busId: bus(1), pciId: "2204", name: "a GPU", failure: "Wrong result." };

test.each<[string, string[], string[], string[]]>([
  ["keeps its failure at a new address", [card(2)], [bus(2)], []],
  ["is missing beside a new GPU of another kind", [card(2, "2330")], [], [bus(1)]],
  ["is replaced by another kind in its slot", [card(1, "2330")], [], []],
])("a failed GPU %s", (_, cards, stillFailed, missing) => {
  const facts = factsOf(cards, [failed]);
  expect([failedGpus(facts), missingGpus(facts)].map((all) => all.map((it) => it.busId))).toEqual([
    stillFailed,
    missing,
  ]);
});

test("the loss of the last GPU can be accepted, though an old proof lists it", () => {
  const old = ["current g", "generation g sealed", `proof g verified x ${bus(1)}`];
  expect(missingGpus(factsOf(old))).toMatchObject([{ busId: bus(1) }]);
  expect(missingGpus(factsOf(old, acceptGpus(factsOf(old), [bus(1)])))).toEqual([]);
});

test("a torn line of the record is passed over", () => {
  const lines = ['note gpus {"busId":"00', "note gpus null", "note gpus [1]"];
  expect(missingGpus(factsOf(lines, [failed]))).toEqual([failed]);
});

test.each([
  ["never had", [], []],
  ["has a package of", ["package nvidia-utils-570-server 570.86.10-0ubuntu1"], ["nvidia-smi"]],
  ["got from a runfile", ["uninstaller /usr/bin/nvidia-uninstall"], ["nvidia-smi"]],
])("an nvidia-smi that the node %s", (_, lines, lost) => {
  expect(lostDriverFiles(factsOf(["driver-lacks nvidia-smi", ...lines]))).toEqual(lost);
});
