// What the kernel, nvidia-smi and the runtime say of a failing card.
import { busIdIn } from "../../audit/probe/kernel-log";
import { describeXid } from "../../catalog/xids";
import type { Reading, Sign } from "./pattern";

function xidReading(xid: number, place: string): Reading {
  const { blame, meaning } = describeXid(xid);
  const card = busIdIn(place);
  const detail = `Xid ${xid}${card ? ` on ${card}` : ""}: ${meaning}.`;
  if (xid === 79) return { code: "gpu-off-bus", subject: card, detail };
  if (blame === "memory") return { code: "ecc-errors", subject: card, detail };
  const subject = `Xid ${xid}${card ? ` on ${card}` : ""}`;
  if (blame === "notice")
    return { subject, detail, severity: "info", fix: "Nothing, unless another Xid came with it." };
  if (blame !== "application")
    return { subject, detail, severity: blame === "hardware" ? "error" : "warning" };
  return {
    subject,
    detail,
    severity: "warning",
    cause: "That is nearly always a fault in the program, not in the card.",
    fix: "Run the program under `compute-sanitizer`. Suspect the card only if several programs fail on that one card.",
  };
}

export const hardwareSigns: Sign[] = [
  {
    code: "xid-event",
    wordings: [/\bXid ?\((?<place>[^)]{0,40})\) ?: ?(?<xid>\d{1,4})\b/],
    read: ({ xid, place = "" }) => xidReading(Number(xid), place),
  },
  {
    code: "gpu-off-bus",
    wordings: [
      /GPU (?:at )?(?<place>[\da-f:.]{7,20}) (?:GPU )?has fallen off the bus/,
      /GPU (?<place>[\da-f:.]{7,20}) \(PCI ID: [\da-f:]{9}\) installed in this system has fallen off the bus/,
      /unable to determine the device handle for GPU ?(?:\d+: )?(?<place>[\da-f:.]{7,20}) GPU is lost/,
    ],
    read: ({ place = "" }) => {
      const card = busIdIn(place);
      return { subject: card, detail: card && `The card is ${card}.` };
    },
  },
  {
    code: "gpu-off-bus",
    wordings: [
      /(?:GPU|system) has fallen off the bus/,
      /GPU is lost\. reboot the system|NVML_ERROR_GPU_IS_LOST/,
    ],
    read: { isVague: true },
  },
  {
    code: "gpu-off-bus",
    wordings: [
      /unable to determine the device handle for GPU ?(?:\d+: )?(?<place>[\da-f:.]{7,20}) unknown error/,
    ],
    read: ({ place = "" }) => ({
      subject: busIdIn(place),
      cause:
        "The driver cannot talk to the card. Mostly it has fallen off the bus, from power, heat or seating; or its firmware has hung. `dmesg` tells which: Xid 79 means the bus, and Xid 119 or 120 the firmware.",
    }),
  },
  {
    code: "ecc-errors",
    wordings: [
      /uncorrectable ECC error encountered/,
      /cuda_?error_?ecc_?uncorrectable/,
      /an uncorrectable (?:double bit|ECC) error (?:\(DBE\) )?(?:has been )?detected/,
    ],
    read: { isVague: true },
  },
];
