// Made-up audits and benches, for the reports to show.
import type { Audit, NodeAudit } from "../../../audit/audit";
import type { GpuMeasurement, Measurement } from "../../../audit/measurement";
import type { Finding } from "../../../model/finding";

export const at = "2026-03-01T06:00:00.000Z";

export function found(more: Partial<Finding> = {}): Finding {
  return {
    code: "driver-version",
    severity: "warning",
    component: "driver",
    title: "The driver is not the locked one",
    cause: "It was upgraded or replaced outside gpunode.",
    fix: "Run `gpunode up --replace-driver`.",
    expected: "550.54.15",
    actual: "550.90.07",
    evidence: ["/proc/driver/nvidia/version: 550.90.07"],
    ...more,
  };
}

export const offBus = found({
  code: "gpu-off-bus",
  severity: "error",
  component: "gpus",
  title: "A card has fallen off the bus",
  cause: "The card stopped answering, most often for lack of power or from heat.",
  fix: "Power the node off and on.",
  subject: "0000:3b:00.0",
  expected: "on the bus",
  actual: null,
  evidence: ["NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus."],
});

export const xidUnknown = {
  check: "xid",
  component: "gpus",
  reason: "Only root may read the kernel log.",
} as const;

export function node(name: string, more: Partial<NodeAudit> = {}): NodeAudit {
  const status = more.findings?.length ? "findings" : more.unknown?.length ? "unknown" : "clean";
  const runs = {
    gpus: "8 x A100-SXM4-80GB",
    kernel: "5.15.0-105-generic",
    driver: "550.54.15",
    cuda: "12.4.1",
    nvcc: "12.4.131",
    cudnn: "9.1.0",
    nccl: "2.21.5",
    openblas: "0.3.29",
    ...more.runs,
  };
  return { name, status, os: "ubuntu22.04", findings: [], ignored: [], unknown: [], ...more, runs };
}

export function unreachable(name: string): NodeAudit {
  const why = found({
    code: "node-unreachable",
    severity: "error",
    component: "node",
    title: "The node cannot be reached",
    cause: "Nothing answered at its address.",
    fix: "Check that it is up.",
    expected: "an answer",
    actual: "connection refused",
    evidence: [],
  });
  return { name, status: "unreachable", runs: {}, findings: [why], ignored: [], unknown: [] };
}

export function auditOf(...nodes: NodeAudit[]): Audit {
  return { format: 1, at, basis: "lock", nodes };
}

const nameAt = (i: number) => `gpu${String(i + 1).padStart(3, "0")}`;

/** The second node has another driver, the third has lost a GPU, and of many the 200th is down. */
export function fleetOf(count: number): Audit {
  const nodes = Array.from({ length: count }, (_, i) => node(nameAt(i)));
  const ignored = [
    { ...found({ code: "pins", component: "repository" }), reason: "thesis due", until: "2026-05-31" },
  ];
  nodes[1] = node(nameAt(1), { runs: { driver: "550.90.07" }, findings: [found()], ignored });
  nodes[2] = node(nameAt(2), {
    runs: { gpus: "7 x A100-SXM4-80GB" },
    findings: [offBus],
    unknown: [xidUnknown],
  });
  if (count >= 200) nodes[199] = unreachable(nameAt(199));
  return auditOf(...nodes);
}

/** The first GPU of the second node is slow, and that of the third is busy. */
export function benchOf(count: number, cards: number): Measurement {
  let seed = 1;
  const near = (value: number) => value * (0.98 + (0.04 * (seed = (seed * 48271) % 2147483647)) / 2147483647);
  const card = (i: number, slot: number): GpuMeasurement => {
    const speed = (i % 3 === 2 ? 0.5 : 1) * (i === 1 && slot === 0 ? 0.6 : 1);
    const id = {
      busId: `0000:${slot + 1}b:00.0`,
      name: i % 3 === 2 ? "Tesla V100-SXM2-32GB" : "NVIDIA A100-SXM4-80GB",
    };
    if (i === 2 && slot === 0) return { ...id, status: "skipped", reason: "busy" };
    const times = Array.from(
      { length: 1000 },
      (_, run) => Math.round(near(run === 400 ? 9000 : 1200) / speed) / 10,
    );
    const sorted = Float64Array.from(times).sort();
    return {
      ...id,
      status: "measured",
      hostToDevice: near(24 * speed),
      deviceToHost: near(25 * speed),
      deviceToDevice: near(1700 * speed),
      sgemmTflops: near(19 * speed),
      pcie: { generation: 4, width: 16, maxGeneration: 4, maxWidth: 16 },
      jitter: {
        runs: 1000,
        wrong: 0,
        minMicroseconds: sorted[0]!,
        medianMicroseconds: sorted[500]!,
        p99Microseconds: sorted[990]!,
        maxMicroseconds: sorted[999]!,
        times,
      },
    };
  };
  const slow = found({
    code: "gpu-slow",
    component: "gpus",
    title: "A GPU is slower than others of the same model",
    subject: "0000:1b:00.0",
  });
  const nodes = Array.from({ length: count }, (_, i) => ({
    name: nameAt(i),
    status: "measured" as const,
    gpus: Array.from({ length: cards }, (_, slot) => card(i, slot)),
    findings: i === 1 ? [slow] : [],
  }));
  return { format: 1, at, nodes };
}

export const hostileTexts = {
  "script tags": `</pre></td></title></svg></script><script>window.broken=1</script><img src=x onerror="window.broken=1">`,
  quotes: `a" onmouseover="window.broken=1" b='c' \\" \\ } {x="y"} &amp; \`z`,
  "a formula": `=cmd|' /C calc'!A0`,
  "a formula after spaces": ` \n\t@SUM(1);=1+1,-2`,
  newlines: "a\nERROR forged: x\r\ngpunode_audit_forged 1\u2028b\u0085c",
  escapes: "a\u001b[2J\u001b]0;title\u0007\u009b31m\u0008\u0000b\u001b]8;;unended",
  bidi: "a\u202egnp.exe\u2066b",
  "lone surrogates": "a\ud800b\udfff",
  "a prototype key": "__proto__",
  "a very long text": "😀w".repeat(20_000),
};

/** The text is in every field that a node, a host list or a saved file can fill. */
export function hostileContent(text: string): { audit: Audit; earlier: Audit; measurement: Measurement } {
  const words = {
    code: text,
    title: text,
    cause: text,
    fix: text,
    subject: text,
    expected: text,
    actual: text,
  };
  const finding = found({ ...words, evidence: [text, text] });
  const hostile = node(text, {
    group: text,
    hold: text,
    os: text,
    runs: { driver: text, gpus: text },
    findings: [finding, finding],
    ignored: [{ ...finding, reason: text, until: text }],
    unknown: [{ check: text, component: "cuda", reason: text }],
  });
  const measurement = benchOf(1, 2);
  const [card] = measurement.nodes[0]!.gpus;
  const gpus = [card!, { ...card!, status: "failed" as const, reason: text }].map((it) => ({
    ...it,
    name: text,
    busId: text,
  }));
  measurement.nodes.push({ name: text, status: "failed", message: text, gpus, findings: [finding] });
  return {
    audit: auditOf(hostile, node("good")),
    earlier: auditOf(node(text), node(`${text}-gone`)),
    measurement,
  };
}
