/** CUDA reports no PCI function, and CUDA 4.0 no domain. */
export interface PciLocation {
  domain?: number;
  bus: number;
  device: number;
}

export interface QueriedGpu {
  name: string;
  computeCapability?: string;
  memoryMiB?: number;
  location?: PciLocation;
}

/** Only what the text supports is set. */
export interface DeviceQuery {
  ok?: boolean;
  /** The number of GPUs that the program announced. */
  count?: number;
  driverCuda?: string;
  runtimeCuda?: string;
  errorCode?: number;
  errorText?: string;
  gpus: QueriedGpu[];
}

/** Reads `0000:3b:00.0`, nvidia-smi's `00000000:3B:00.0`, or either without its domain or function. */
export function parsePciLocation(busId: string): PciLocation | undefined {
  const [, domain, bus, device] = /^(?:([\da-f]+):)?([\da-f]{2}):([\da-f]{2})(?:\.\d)?$/i.exec(busId) ?? [];
  if (bus === undefined || device === undefined) return undefined;
  const location = { bus: parseInt(bus, 16), device: parseInt(device, 16) };
  return domain === undefined ? location : { domain: parseInt(domain, 16), ...location };
}

export function samePciLocation(a: PciLocation | undefined, b: PciLocation | undefined): boolean {
  if (!a || !b) return false;
  const sameDomain = a.domain === undefined || b.domain === undefined || a.domain === b.domain;
  return sameDomain && a.bus === b.bus && a.device === b.device;
}

export function formatPciLocation({ domain = 0, bus, device }: PciLocation): string {
  const hex = (value: number, width: number): string => value.toString(16).padStart(width, "0");
  return `${hex(domain, 4)}:${hex(bus, 2)}:${hex(device, 2)}.0`;
}

function readGpuLine(line: string, gpu: QueriedGpu): void {
  let match;
  if ((match = /^CUDA Capability Major\/Minor version number:\s*(\d+\.\d+)/.exec(line))) {
    gpu.computeCapability = match[1];
  } else if ((match = /^Total amount of global memory:\s*(\d+) (MBytes|bytes)/.exec(line))) {
    gpu.memoryMiB = Math.round(Number(match[1]) / (match[2] === "bytes" ? 2 ** 20 : 1));
  } else if ((match = /^Device PCI [^:]*:\s*(?:(\d+) \/ )?(\d+) \/ (\d+)$/.exec(line))) {
    gpu.location = { bus: Number(match[2]), device: Number(match[3]) };
    if (match[1] !== undefined) gpu.location.domain = Number(match[1]);
  }
}

/** Reads the output of NVIDIA's deviceQuery, from CUDA 4.0 on, or of recipes/verify/device-query.cpp. */
export function parseDeviceQuery(text: string): DeviceQuery {
  const query: DeviceQuery = { gpus: [] };
  let result: string | undefined;
  for (const line of text.split("\n").map((it) => it.trim())) {
    const gpu = query.gpus.at(-1);
    let match;
    if ((match = /^Device \d+: "(.*)"$/.exec(line))) {
      query.gpus.push({ name: match[1] ?? "" });
    } else if ((match = /^(?:Detected|Found) (\d+) CUDA Capable device/.exec(line))) {
      query.count = Number(match[1]);
    } else if (/^There (is|are) no .*support(ing)? CUDA/.test(line)) {
      query.count = 0;
    } else if ((match = /^CUDA Driver Version \/ Runtime Version\s+(\d+\.\d+) \/ (\d+\.\d+)/.exec(line))) {
      query.driverCuda = match[1];
      query.runtimeCuda = match[2];
    } else if ((match = /^cuda\w+ returned (\d+)(?:\s*-> (.*))?/.exec(line))) {
      query.errorCode = Number(match[1]);
      if (match[2]) query.errorText = match[2];
    } else if (line.startsWith("-> ") && query.errorCode !== undefined) {
      query.errorText ??= line.slice(3);
    } else if ((match = /^(?:Result = (PASS|FAIL)|(PASS|FAIL)ED)$/.exec(line))) {
      result = match[1] ?? match[2];
    } else if (gpu) {
      readGpuLine(line, gpu);
    }
  }
  // NVIDIA's program prints PASS for zero GPUs too.
  if (result === "FAIL" || query.errorCode !== undefined || query.count === 0) query.ok = false;
  else if (result === "PASS") query.ok = true;
  return query;
}
