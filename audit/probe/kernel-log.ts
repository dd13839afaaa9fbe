// What NVIDIA's module says of a GPU in the kernel's log, whether dmesg, journalctl or syslog printed it.

export interface GpuEvent {
  /** `off-bus` is Xid 79, or its text without a number. `init-failed` is a GPU that the driver could not start. */
  kind: "xid" | "off-bus" | "init-failed";
  /** As sysfs writes it, such as `0000:3b:00.0`. Absent where the text was cut. */
  busId?: string;
  xid?: number;
  line: string;
}

/** The first PCI address in a text, as sysfs writes it. An Xid leaves the function out, and NVML pads the domain. */
export function busIdIn(text: string): string | undefined {
  const found = /\b([0-9a-f]{4,8}):([0-9a-f]{2}:[0-9a-f]{2})(?:\.([0-7]))?\b/.exec(text.toLowerCase());
  if (!found) return undefined;
  const [, domain = "", slot, part = "0"] = found;
  return `${domain.replace(/^0+(?=.{4})/, "")}:${slot}.${part}`;
}

export function readGpuEvents(log: readonly string[]): GpuEvent[] {
  const lines = log.map((line) => line.slice(0, 1000).trim());
  return lines.flatMap((line, at): GpuEvent[] => {
    const [, place, number] = /\bXid\s*\(([^)]{0,40})\)\s*:\s*(\d{1,4})\b/.exec(line) ?? [];
    if (place !== undefined) {
      const xid = Number(number);
      return [{ kind: xid === 79 ? "off-bus" : "xid", busId: busIdIn(place), xid, line }];
    }
    if (/fallen\s+off\s+the\s+bus/i.test(line)) {
      // At load time the message takes three lines, and only the first names the GPU.
      const start = lines.slice(Math.max(0, at - 2), at).findLast((it) => /The\s+NVIDIA\s+GPU/.test(it));
      const own = busIdIn(line);
      if (own !== undefined || start === undefined) return [{ kind: "off-bus", busId: own, line }];
      return [{ kind: "off-bus", busId: busIdIn(start), line: `${start} ... ${line}` }];
    }
    return /RmInitAdapter\s+failed/.test(line) ? [{ kind: "init-failed", busId: busIdIn(line), line }] : [];
  });
}
