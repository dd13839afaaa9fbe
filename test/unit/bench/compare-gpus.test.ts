import type { GpuMeasurement } from "../../../audit/measurement";
import { compareGpus } from "../../../diagnose/bench/compare-gpus";

type Change = Partial<GpuMeasurement>;

const link = (generation: number, width: number, maxGeneration = generation, maxWidth = width): Change => {
  const rate = (24 * 2 ** (generation - 4) * width) / 16;
  return { pcie: { generation, width, maxGeneration, maxWidth }, hostToDevice: rate, deviceToHost: rate };
};
const sound = {
  busId: "0000:3b:00.0",
  name: "A",
  status: "measured" as const,
  deviceToDevice: 800,
  sgemmTflops: 20,
  ...link(4, 16),
};
/** Each GPU on a node of its own. */
const findings = (cards: Change[]) =>
  compareGpus(
    cards.map((it, i) => ({ name: `n${i}`, status: "measured", gpus: [{ ...sound, ...it }], findings: [] })),
  ).flatMap(({ name, findings }) => findings.map((it) => ({ name, ...it })));

test.each<[string, Change[], string[]]>([
  ["two within the tolerance", [{}, { sgemmTflops: 17, deviceToDevice: 680, hostToDevice: 18 }], []],
  ["slow products", [{}, { sgemmTflops: 16.9 }], ["n1 gpu-slow"]],
  ["slow memory", [{ deviceToDevice: 679 }, {}], ["n0 gpu-slow"]],
  ["slow transfers on an equal link", [{}, { deviceToHost: 17.9 }], ["n1 gpu-slow"]],
  ["two slow of three", [{}, { sgemmTflops: 10 }, { sgemmTflops: 10 }], ["n1 gpu-slow", "n2 gpu-slow"]],
  ["one fast of four", [{ sgemmTflops: 30 }, {}, {}, {}], []],
  ["another model", [{}, { name: "B", sgemmTflops: 5, ...link(3, 8) }], []],
  ["a same-model GPU that failed", [{}, { status: "failed", sgemmTflops: 99 }], []],
  ["smaller matrices", [{}, { sgemmSide: 1024, sgemmTflops: 10 }], []],
  ["a narrowed link, with no same-model GPU", [link(4, 4, 4, 16)], ["n0 pcie-narrow"]],
  ["a narrower slot than its same-model GPU's", [{}, link(4, 8)], ["n1 pcie-narrow"]],
  ["a link below its generation", [{}, link(1, 16, 4)], ["n1 pcie-downgraded"]],
  ["an older slot", [{}, link(3, 16)], ["n1 pcie-older-slot"]],
  [
    "an older slot and a slow GPU",
    [{}, { ...link(3, 16), sgemmTflops: 9 }],
    ["n1 gpu-slow", "n1 pcie-older-slot"],
  ],
  ["links that were not read", [{ pcie: undefined }, { pcie: undefined, hostToDevice: 6 }], ["n1 gpu-slow"]],
])("%s", (_, cards, wanted) => {
  expect(findings(cards).map(({ name, code }) => `${name} ${code}`)).toEqual(wanted);
});

test("the evidence has the same-model GPU, the threshold and the conditions", () => {
  expect(findings([{}, { sgemmTflops: 10, underLoad: { wattLimit: 150 } }])[0]?.evidence.slice(0, 2)).toEqual(
    [
      "SGEMM 10 TFLOP/s is 50% below the 20 of n0 0000:3b:00.0; up to 15% is allowed",
      "n1 0000:3b:00.0 ran with: limit 150 W",
    ],
  );
});
