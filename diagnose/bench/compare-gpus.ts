// Compares each measured GPU with its peers: the other GPUs of the same model, on any node.
import type { GpuMeasurement, NodeMeasurement, PcieLink } from "../../audit/measurement";
import { benchRules } from "../../audit/rules/bench";
import { type Finding, finding } from "../../model/finding";

interface Card extends GpuMeasurement {
  node: NodeMeasurement;
}

interface Figure {
  key: "hostToDevice" | "deviceToHost" | "deviceToDevice" | "sgemmTflops";
  title: string;
  unit: string;
  /** How far below its peers a card may be, in percent. CONTRIBUTING.md gives the reasons. */
  tolerance: number;
}

const transfers: Figure[] = [
  { key: "hostToDevice", title: "host to device", unit: "GB/s", tolerance: 25 },
  { key: "deviceToHost", title: "device to host", unit: "GB/s", tolerance: 25 },
];
const memory: Figure = { key: "deviceToDevice", title: "device to device", unit: "GB/s", tolerance: 15 };
const sgemm: Figure = { key: "sgemmTflops", title: "SGEMM", unit: "TFLOP/s", tolerance: 15 };

interface Shortfall {
  figure: Figure;
  card: Card;
  twin: Card;
}

export const linkText = ({ generation, width }: Pick<PcieLink, "generation" | "width">): string =>
  `gen${generation} x${width}`;
const placeOf = ({ node, busId }: Card): string => `${node.name} ${busId}`;
const valueText = (card: Card, { key, title, unit }: Figure): string => `${title} ${card[key]} ${unit}`;

/**
 * Compares with the median peer, so that one fast GPU does not make the others look slow. Of two middle peers, the
 * faster counts.
 */
function shortfall(card: Card, twins: Card[], figure: Figure): Shortfall[] {
  const value = (it: Card): number => it[figure.key] ?? 0;
  const twin = twins.toSorted((a, b) => value(a) - value(b))[Math.floor(twins.length / 2)];
  return twin && value(card) * 100 < value(twin) * (100 - figure.tolerance) ? [{ figure, card, twin }] : [];
}

function shortfallText({ figure, card, twin }: Shortfall): string {
  const percent = Math.round(100 * (1 - (card[figure.key] ?? 0) / (twin[figure.key] ?? 1)));
  return `${valueText(card, figure)} is ${percent}% below the ${twin[figure.key]} of ${placeOf(twin)}; up to ${figure.tolerance}% is allowed`;
}

function conditionsText(card: Card): string {
  const { celsius, megahertz, wattLimit } = card.underLoad ?? {};
  const parts = [
    celsius && `${celsius} C`,
    megahertz && `${megahertz} MHz`,
    wattLimit && `limit ${wattLimit} W`,
    card.node.cuda && `CUDA ${card.node.cuda}`,
  ];
  return `${placeOf(card)} ran with: ${parts.filter(Boolean).join(", ") || "unknown"}`;
}

/** At most one finding, since all the symptoms of a bad link have one cause. */
function linkFinding(card: Card, twins: Card[]): Finding | undefined {
  const { pcie, busId: subject } = card;
  if (!pcie) return undefined;
  const actual = linkText(pcie);
  const measured = transfers.map((it) => valueText(card, it));
  // nvidia-smi reports the maximum of the GPU and the slot together, so only a peer can reveal a narrow slot.
  const wider = twins.find((it) => (it.pcie?.width ?? 0) > pcie.maxWidth);
  const width = wider?.pcie?.width ?? pcie.maxWidth;
  const expected = linkText({ generation: pcie.maxGeneration, width });
  if (pcie.width < width) {
    const evidence = [...(wider ? [`the same model at ${placeOf(wider)} has x${width}`] : []), ...measured];
    return finding(benchRules["pcie-narrow"], { subject, expected, actual, evidence });
  }
  if (pcie.generation < pcie.maxGeneration)
    return finding(benchRules["pcie-downgraded"], { subject, expected, actual, evidence: measured });
  const newer = twins.filter((it) => (it.pcie?.generation ?? 0) > pcie.maxGeneration);
  const slower = transfers.flatMap((it) => shortfall(card, newer, it));
  const better = slower[0]?.twin.pcie;
  return (
    better &&
    finding(benchRules["pcie-older-slot"], {
      subject,
      expected: linkText(better),
      actual,
      evidence: slower.map(shortfallText),
    })
  );
}

function slowFinding(card: Card, twins: Card[]): Finding | undefined {
  const link = ({ pcie }: Card): string | undefined => pcie && linkText(pcie);
  const onEqualLinks = twins.filter((it) => link(it) === link(card));
  const withEqualWork = twins.filter((it) => it.sgemmSide === card.sgemmSide);
  const all = [
    ...shortfall(card, withEqualWork, sgemm),
    ...shortfall(card, twins, memory),
    ...transfers.flatMap((it) => shortfall(card, onEqualLinks, it)),
  ];
  const [first, ...more] = all;
  return (
    first &&
    finding(benchRules["gpu-slow"], {
      subject: card.busId,
      expected: valueText(first.twin, first.figure),
      actual: valueText(card, first.figure),
      // The terminal shows only the first few lines.
      evidence: [
        shortfallText(first),
        conditionsText(card),
        conditionsText(first.twin),
        ...more.map(shortfallText),
      ],
    })
  );
}

/** The nodes, with the findings about their PCIe links and their slow GPUs added. */
export function compareTwins(nodes: NodeMeasurement[]): NodeMeasurement[] {
  const cards = nodes.flatMap((node) =>
    node.gpus.filter((it) => it.status === "measured").map((it) => ({ ...it, node })),
  );
  return nodes.map((node) => {
    const found = cards
      .filter((card) => card.node === node)
      .flatMap((card) => {
        const twins = cards.filter((it) => it !== card && it.name === card.name);
        return [slowFinding(card, twins) ?? [], linkFinding(card, twins) ?? []].flat();
      });
    return { ...node, findings: [...node.findings, ...found] };
  });
}
