// What the kernel, nvidia-smi and the runtime say of a failing GPU.
import { busIdIn } from "../../audit/probe/kernel-log";
import { describeXid } from "../../catalog/xids";
import type { LogPattern, Reading } from "./pattern";

function xidReading(xid: number, address: string): Reading {
  const { blame, meaning } = describeXid(xid);
  const gpu = busIdIn(address);
  const detail = `Xid ${xid}${gpu ? ` on ${gpu}` : ""}: ${meaning}.`;
  if (xid === 79) return { code: "gpu-off-bus", subject: gpu, detail };
  if (blame === "memory") return { code: "ecc-errors", subject: gpu, detail };
  const subject = `Xid ${xid}${gpu ? ` on ${gpu}` : ""}`;
  if (blame === "notice")
    return { subject, detail, severity: "info", fix: "Nothing, unless another Xid came with it." };
  if (blame !== "application")
    return { subject, detail, severity: blame === "hardware" ? "error" : "warning" };
  return {
    subject,
    detail,
    severity: "warning",
    cause: "That is nearly always a fault in the program, not in the GPU.",
    fix: "Run the program under `compute-sanitizer`. Suspect the GPU only if several programs fail on that one GPU.",
  };
}

export const hardwarePatterns: LogPattern[] = [
  {
    code: "xid-event",
    regexes: [/\bXid ?\((?<address>[^)]{0,40})\) ?: ?(?<xid>\d{1,4})\b/],
    read: ({ xid, address = "" }) => xidReading(Number(xid), address),
  },
  {
    code: "gpu-off-bus",
    regexes: [
      /GPU (?:at )?(?<address>[\da-f:.]{7,20}) (?:GPU )?has fallen off the bus/,
      /GPU (?<address>[\da-f:.]{7,20}) \(PCI ID: [\da-f:]{9}\) installed in this system has fallen off the bus/,
      /unable to determine the device handle for GPU ?(?:\d+: )?(?<address>[\da-f:.]{7,20}) GPU is lost/,
    ],
    read: ({ address = "" }) => {
      const gpu = busIdIn(address);
      return { subject: gpu, detail: gpu && `The GPU is ${gpu}.` };
    },
  },
  {
    code: "gpu-off-bus",
    regexes: [
      /(?:GPU|system) has fallen off the bus/,
      /GPU is lost\. reboot the system|NVML_ERROR_GPU_IS_LOST/,
    ],
    read: { isVague: true },
  },
  {
    code: "gpu-off-bus",
    regexes: [
      /unable to determine the device handle for GPU ?(?:\d+: )?(?<address>[\da-f:.]{7,20}) unknown error/,
    ],
    read: ({ address = "" }) => ({
      subject: busIdIn(address),
      cause:
        "The driver cannot talk to the GPU. Mostly it has fallen off the bus, from power, heat or seating; or its firmware has hung. `dmesg` tells which: Xid 79 means the bus, and Xid 119 or 120 the firmware.",
    }),
  },
  {
    code: "ecc-errors",
    regexes: [
      /uncorrectable ECC error encountered/,
      /cuda_?error_?ecc_?uncorrectable/,
      /an uncorrectable (?:double bit|ECC) error (?:\(DBE\) )?(?:has been )?detected/,
    ],
    read: { isVague: true },
  },
];
