// The health of each GPU. A GPU that is off the bus gives that one finding, and none for its consequences.
import { describeXid, type XidBlame } from "../../../catalog/xids";
import { ownGpus } from "../../../model/facts/gpus";
import { acceptedGpus, howToAccept, knownGpus, missingGpus } from "../../../model/facts/known-gpus";
import { type Finding, finding, type Severity, type Unknown } from "../../../model/finding";
import type { GpuMemory } from "../../probe/gpu-health";
import { busIdIn } from "../../probe/kernel-log";
import { healthRules as rules } from "../../rules/health";
import type { Check, Subject } from "../check";

const unnamed = "a GPU";

/** The GPUs that have fallen off the bus since the boot, with the evidence. */
export function gpusOffBus({ health: { gpus: cards } }: Subject): Map<string, string[]> {
  const evidence = [
    ...cards.silent.map((busId) => ({ busId, line: `${busId} answers with all ones (lspci: rev ff)` })),
    ...(cards.events ?? []).filter((it) => it.kind === "off-bus"),
    ...cards.smiMessages
      .filter((it) => it.includes("GPU is lost"))
      .map((it) => ({ busId: busIdIn(it.replace("GPU0", "GPU 0")), line: `nvidia-smi: ${it}` })),
  ];
  const lost = new Map<string, string[]>();
  for (const { busId = unnamed, line } of evidence) lost.set(busId, [...(lost.get(busId) ?? []), line]);
  if (lost.size > 1) lost.delete(unnamed);
  return lost;
}

function failedGpuFindings({ facts, name }: Subject): Finding[] {
  return knownGpus(facts).present.flatMap((gpu) => {
    if (gpu.failure === undefined) return [];
    return finding(rules["gpu-failed"], {
      subject: gpu.busId,
      severity: gpu.isAccepted && "info",
      expected: `${gpu.name} verified`,
      actual: gpu.isAccepted ? "failed, and accepted as broken" : "failed",
      evidence: [gpu.failure],
      fix: gpu.isAccepted
        ? "Keep jobs off this GPU. It counts again once it passes `gpunode verify`."
        : `${rules["gpu-failed"].fix} To use the node without it, run ${howToAccept(gpu, name)}.`,
    });
  });
}

export const checkGpus: Check = (subject) => {
  const { facts, health } = subject;
  const { listed, events = [] } = health.gpus;
  const lost = gpusOffBus(subject);
  const accepted = acceptedGpus(facts).map((it) => it.busId);
  const own = ownGpus(facts).filter((it) => !accepted.includes(it.busId));
  const isListing = facts.driver.smi === "ok";
  const counts = [
    `GPUs on the bus: ${facts.gpus.length}${isListing ? `, in nvidia-smi: ${listed.length}` : ""}`,
  ];
  const offBus = [...lost].map(([busId, evidence]) =>
    finding(rules["gpu-off-bus"], {
      subject: busId,
      expected: "on the bus",
      actual: "fallen off",
      evidence: [...evidence, ...counts],
    }),
  );
  const unlisted = (isListing && !health.isContainer ? own : [])
    .filter(({ busId, boundTo }) => !listed.includes(busId) && !lost.has(busId) && boundTo !== "nouveau")
    .map(({ busId, name }) =>
      finding(rules["gpu-missing"], {
        subject: busId,
        expected: `${name} in nvidia-smi`,
        actual: "only on the bus",
        evidence: [
          ...counts,
          ...events.filter((it) => it.kind === "init-failed" && it.busId === busId).map((it) => it.line),
        ],
      }),
    );
  // A sandbox shows no bus, so there only nvidia-smi can tell that a GPU has gone.
  const gone = (!health.isContainer || isListing ? missingGpus(facts) : [])
    .filter(({ busId }) => !lost.has(busId))
    .slice(0, 64)
    .map((gpu) =>
      finding(rules["gpu-missing"], {
        subject: gpu.busId,
        expected: "on the bus",
        actual: null,
        evidence: [`${gpu.name} was there at an earlier verification`, ...counts],
        fix: `${rules["gpu-missing"].fix} If it was taken out on purpose, run ${howToAccept(gpu, subject.name)}.`,
      }),
    );
  const reported = [...offBus, ...unlisted, ...gone];
  return [
    ...reported,
    ...failedGpuFindings(subject).filter((it) => !reported.some((other) => other.subject === it.subject)),
  ];
};

function memoryFaults(gpu: GpuMemory): string[] {
  return [
    gpu.hasRemapFailed && "row remapping failed",
    gpu.uncorrected > 0 && `${gpu.uncorrected} uncorrected`,
    gpu.isRepairPending && "bad memory awaits a reset",
    gpu.corrected > 0 && `${gpu.corrected} corrected`,
  ].filter((it) => it !== false);
}

const isBroken = (gpu: GpuMemory): boolean => gpu.hasRemapFailed || gpu.uncorrected > 0;
const memoryEvents = ({ health }: Subject, busId: string): string[] =>
  (health.gpus.events ?? []).flatMap((it) => (it.busId === busId && isOfMemory(it.xid) ? it.line : []));
const isOfMemory = (xid = 0): boolean => xid === 63 || describeXid(xid).blame === "memory";

function memoryFinding(subject: Subject, gpu: GpuMemory): Finding {
  const faults = memoryFaults(gpu).join(", ");
  const severity = isBroken(gpu) ? "error" : gpu.isRepairPending ? "warning" : "info";
  const advice = gpu.hasRemapFailed
    ? "The GPU cannot repair its memory. Drain the node and have the GPU replaced."
    : undefined;
  return finding(rules["ecc-errors"], {
    subject: gpu.busId,
    severity,
    expected: "no errors",
    actual: faults,
    evidence: [
      `nvidia-smi, since the driver was loaded: ${faults}`,
      ...(isBroken(gpu) ? memoryEvents(subject, gpu.busId) : []),
    ],
    fix:
      severity === "info" ? "No result was harmed. If the count keeps rising, have the GPU checked." : advice,
  });
}

export const checkMemory: Check = (subject) => {
  const { facts, health } = subject;
  const unknown = (reason: string): Unknown => ({ check: "ecc", component: "gpus", reason });
  const { memory } = health.gpus;
  if (!memory) {
    if (ownGpus(facts).length === 0 && facts.driver.smi !== "hung") return [];
    const why = {
      absent: facts.driver.loaded
        ? "nvidia-smi is not installed. Install it"
        : "The driver is not loaded. Load it",
      hung: "nvidia-smi did not answer in time. Raise --timeout, or repair the driver,",
      failed: "nvidia-smi fails. Repair the driver",
      ok: facts.driver.isSmiSlow
        ? "nvidia-smi is slow. Turn persistence mode on (`sudo nvidia-smi -pm 1`), or raise --timeout,"
        : "nvidia-smi did not give its ECC counters. Run `nvidia-smi -q -d ECC` on the node",
    }[facts.driver.smi];
    return [unknown(`${why} to see the GPUs' memory errors.`)];
  }
  const lost = gpusOffBus(subject);
  return memory
    .filter((gpu) => !lost.has(gpu.busId))
    .flatMap((gpu): (Finding | Unknown)[] => {
      if (memoryFaults(gpu).length > 0) return [memoryFinding(subject, gpu)];
      if (gpu.error === undefined) return [];
      return [
        unknown(`nvidia-smi gave "${gpu.error}" for ${gpu.busId}. Run \`nvidia-smi -q -d ECC\` on the node.`),
      ];
    });
};

const xidAdvice: Record<XidBlame, { severity: Severity; fix?: string }> = {
  application: {
    severity: "info",
    fix: "This is usually a program's mistake: run the program under compute-sanitizer. Suspect the GPU only if programs that work elsewhere fail on it.",
  },
  notice: { severity: "info", fix: "This needs no action, unless another Xid came with it." },
  unclear: { severity: "warning" },
  memory: { severity: "error", fix: rules["ecc-errors"].fix },
  hardware: { severity: "error" },
};

function unreadLog({ facts, health }: Subject): Unknown[] {
  const { events, isLogWhole } = health.gpus;
  if (isLogWhole || ownGpus(facts).length === 0) return [];
  const what = events ? "no longer goes back to the boot, so older Xids are not seen" : "could not be read";
  const way = health.isContainer
    ? "Audit the host, since a container does not see it."
    : events
      ? "Add the login to the group adm or systemd-journal, and have the journal keep the whole boot."
      : "Add the login to the group adm or systemd-journal, or set the sysctl kernel.dmesg_restrict=0.";
  return [{ check: "xid", component: "gpus", reason: `The kernel's log ${what}. ${way}` }];
}

export const checkXids: Check = (subject) => {
  const { health } = subject;
  const { events = [], memory = [] } = health.gpus;
  const lost = gpusOffBus(subject);
  const found = events.flatMap(({ kind, busId = unnamed, xid = 0, count, line }) => {
    if (kind !== "xid" || lost.has(busId)) return [];
    // A GPU that is off the bus makes the driver ask for a reboot on every other GPU too.
    if (xid === 154 && lost.size > 0) return [];
    if (isOfMemory(xid) && memory.some((it) => it.busId === busId && isBroken(it))) return [];
    const { blame, meaning } = describeXid(xid);
    return finding(rules["xid-event"], {
      ...xidAdvice[blame],
      subject: `${busId} Xid ${xid}`,
      expected: "no Xid",
      actual: `Xid ${xid}: ${meaning}`,
      evidence: [line, `lines like it since the boot: ${count}`],
    });
  });
  return [...found, ...unreadLog(subject)];
};
