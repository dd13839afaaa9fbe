// A sample of `npm run campaign`: each fault once, by the seed, and the moments that are hardest to get through.
import { campaign } from "../campaign/campaign";
import { look, whyNotConverged, whyNotWhole } from "../campaign/check";
import type { CleanRun } from "../campaign/clean-run";
import { deal, type Run } from "../campaign/deal";
import { faults } from "../campaign/faults";
import { verdictLine } from "../campaign/report";
import { scenarios } from "../campaign/scenarios";
import type { Verdict } from "../campaign/wave";
import type { LabNode } from "../lab";
import { describeLab } from "../lab/jest";

const staging = 1;
const hardest: [fault: string, step: RegExp, action: RegExp][] = [
  ["disk full", /^install CUDA/, /^rename .*\/nvcc$/],
  ["disk full", /^switch to/, /^rename \/etc\/profile\.d\//],
  ["node restarted", /^switch to/, /^rename \/etc\/environment/],
  ["repository gone", /^install CUDA/, /^start$/],
];

function sample(clean: CleanRun, numbers: number[], seed: number): Run[] {
  const chosen = hardest.map(([name, step, action], i) => ({
    number: faults.length + i + 1,
    clean,
    fault: faults.find((it) => it.name === name),
    moment: clean.moments.find((it) => step.test(it.step) && action.test(it.action)),
  }));
  return [...deal(clean, numbers.slice(0, faults.length), seed, staging), ...chosen];
}

/** Each moves a file away, to be put back. */
const damage = {
  "a lost library": "/opt/gpunode/current/cuda/lib64/libcudnn.so.9",
  "no loader's cache": "/etc/ld.so.cache",
  "no profile": "/etc/profile.d/zz-gpunode.sh",
  "no driver library": "/usr/lib/x86_64-linux-gnu/libcuda.so.1",
};

describeLab("the fault campaign", () => {
  let verdicts: Verdict[];
  let steps: string[];
  const judged: Record<string, string[]> = {};

  async function tryTheCheck(clean: CleanRun, node: LabNode) {
    steps = clean.moments.map(({ step }) => step);
    judged.untouched = whyNotWhole(await look(node), clean);
    judged.unconverged = whyNotConverged(clean.old, clean);
    for (const [name, file] of Object.entries(damage)) {
      await node.root('mv "$1" /root/away', [file]);
      judged[name] = whyNotWhole(await look(node), clean);
      await node.root('mv /root/away "$1"', [file]);
    }
  }

  beforeAll(async () => {
    verdicts = await campaign({
      scenarios: scenarios.filter(({ name }) => name === "upgrade"),
      runs: faults.length + hardest.length,
      seed: 1,
      dealer: sample,
      onClean: tryTheCheck,
    });
  }, 900_000);

  test("every fault strikes, the node stays whole, and the next up converges", () => {
    expect(verdicts.filter((it) => it.struckAt)).toHaveLength(faults.length + hardest.length);
    const failed = verdicts.filter(({ problems }) => problems.length > 0);
    expect(failed.map((it) => [verdictLine(it), ...it.problems, it.output].join("\n"))).toEqual([]);
  });

  test("the probe is among the steps", () => expect(steps).toContain("facts/probe.sh"));

  test("a full disk is named as the cause", () => {
    const [inDpkg, inSwitch] = [1, 2].map((i) =>
      verdicts.find(({ run }) => run.number === faults.length + i),
    );
    for (const it of [inDpkg, inSwitch]) expect(it.output).toMatch(/The disk .* is full/);
  });

  test("the check fails a damaged node, and one that is half switched", () => {
    expect(judged.untouched).toEqual([]);
    expect(Object.keys(judged).filter((it) => judged[it].length === 0)).toEqual(["untouched"]);
    expect(verdicts.find(({ run }) => run.number === faults.length + 3).atBoot).not.toEqual([]);
  });
});
