// nvidia-smi's table, -L, -q, -q -x, --version and error messages.
import { parsePciLocation } from "../../../recipes/verify/read-device-query";
import {
  addNote,
  BUS_ID,
  DRIVER,
  loose,
  type Matcher,
  type Reading,
  Readings,
  scan,
  type SeenGpu,
  UUID,
} from "../reading";
import { readRow, ROW } from "./smi-table";

const FAILURES = [
  loose`NVIDIA-SMI has failed because (?:it couldn'?t communicate with (?:the )?NVIDIA driver|you [^.\n]{1,80})?`,
  loose`NVIDIA-SMI couldn'?t find (?:libnvidia-ml\.so|nvml\.dll) library`,
  loose`Failed to (?:properly shut down|initialize) NVML(?:: Driver / library version mismatch|:[^\n.|]{0,80})?`,
  loose`No devices were found`,
  loose`nvidia-smi'?:? (?:command not found|not found|is not recognized)|command not found: nvidia-smi`,
];

export function readNvidiaSmi(text: string): Reading[] {
  const readings = new Readings("nvidia-smi");
  /** Which of the tool's forms the last output has. Another form is another run, and lists the GPUs again. */
  let form = "";
  let seen = new Set<string>();
  let driverEnd = -Infinity;
  let queried: SeenGpu | undefined;
  const start = (at: number, as: string): Reading => {
    [form, seen, queried] = [as, new Set(), undefined];
    return readings.start(at);
  };
  const open = (at: number, as: string, key: string): Reading => {
    const isSame = (form === as || form === "head") && !seen.has(key);
    const reading = (isSame && readings.last) || start(at, as);
    form = as;
    seen.add(key);
    return reading;
  };
  const add = (at: number, as: string, key: string, gpu: SeenGpu): Reading => {
    const reading = open(at, as, key);
    reading.gpus.push(gpu);
    if (gpu.fault) reading.ok = false;
    else if (!reading.notes) reading.ok ??= true;
    return reading;
  };
  const field = (pattern: RegExp, values: (value: string) => SeenGpu): Matcher => [
    pattern,
    ([value = ""]) => queried && Object.assign(queried, { ...values(value), ...queried }),
  ];

  scan(text, [
    [
      loose`(?:Driver Version|DRIVER version|KMD [Vv]ersion) : (${DRIVER})|<(?:driver|kmd)_version>(${DRIVER})`,
      ([plain, xml], at, end) => {
        // From branch 610, -q gives the version under its old name and its new one.
        const isRepeat = form === "head" && readings.last?.driver === (plain || xml);
        if (!isRepeat) start(at, "head").driver = plain || xml;
        driverEnd = end;
      },
    ],
    [
      loose`(?:CUDA (UMD )?[Vv]ersion : |<cuda_(?:umd_)?version>)(\d{1,2}\.\d)(?![.\d])`,
      ([umd, version], at) => {
        // In prose the same words mean the toolkit, so they count only right after the driver's version.
        if (at - driverEnd < 120 && readings.last) readings.last.driverCuda ??= version;
        else if (umd || text.startsWith("CUDA Version :", at)) start(at, "head").driverCuda = version;
      },
    ],
    [loose`Attached GPUs : (\d{1,3})`, ([count], at) => (open(at, "query", "count").count = Number(count))],
    [
      ROW,
      ([busId = ""], at, end) => {
        const row = readRow(text, busId, at, end);
        if (!row) return;
        const reading = add(at, "table", busId, row.gpu);
        if (!row.sensorError) return;
        addNote(reading, `nvidia-smi could not read a sensor of the GPU at ${busId} (ERR!).`);
        if (reading.ok) delete reading.ok;
      },
    ],
    [
      loose`GPU (\d{1,3}): ([^:()]{1,80}(?:\([^:()]{1,20}\))?) \((?:UUID|S/N): (${UUID})?`,
      ([index = "", name, uuid], at) => add(at, "list", index, { name, uuid: uuid || undefined }),
    ],
    [
      loose`MIG \dg\.\d{1,3}gb\S{0,10} Device \d`,
      () => form === "list" && Object.assign(readings.last?.gpus.at(-1) ?? {}, { mig: true }),
    ],
    [
      loose`(?<!for |at )(?:GPU |<gpu id=")([\da-fA-F]{4,8}:[\da-fA-F]{1,2}:[\da-fA-F]{1,2}[.:]\d)(?!:)(?=[^]{0,120}?(?:Product Name|product_name|FB Memory|Temperature|Utilization|Power Readings|Clocks|Ecc Mode|ECC Mode))`,
      ([busId = ""], at) => {
        const gpu = { location: parsePciLocation(busId) };
        add(at, "query", busId, gpu);
        queried = gpu;
      },
    ],
    [
      loose`(?:Product Name : |<product_name>)([^\n<:]{1,80}?)(?= (?:\n|$|<|Product Brand|Display Mode))`,
      ([name = ""], at) => {
        // After grep there is no heading. dmidecode has the same label, so the name must then be a GPU's.
        if (!queried || queried.name) {
          if (!/^(NVIDIA|Tesla|GeForce|Quadro|TITAN|GRID)(?! ?DGX)/.test(name)) return;
          const gpu = {};
          add(at, "query", String(at), gpu);
          queried = gpu;
        }
        if (/^Unknown ?Error|lost|reset/.test(name) && readings.last) {
          queried.fault = `nvidia-smi shows ${name}`;
          readings.last.ok = false;
        } else queried.name = name;
      },
    ],
    field(loose`(?:GPU UUID : |<uuid>)(${UUID})`, (uuid) => ({ uuid })),
    field(loose`(?:Device Id : 0x|<pci_device_id>)([\dA-F]{4})10DE`, (id) => ({ pciId: id.toLowerCase() })),
    [
      // The GPU's own memory comes last, after that of each of its MIG devices.
      loose`(?:(?<!BAR1 |Protected |Shared )Memory Usage|<fb_memory_usage>)[^<]{0,80}?(?:Total : |<total>)(\d{1,7}) Mi?B`,
      ([size]) => queried && (queried.memoryMiB = Number(size)),
    ],
    field(loose`(?:MIG Mode Current : |<current_mig>)(Enabled)`, () => ({ mig: true })),
    [
      loose`Unable to determine the device handle for (?:GPU|gpu) (?:\d{1,2}: (?=[\da-fA-F]{4}))?(${BUS_ID})?(?:[^\n]{0,12}?(?:Unknown Error|GPU is lost|Not Found))?`,
      ([busId = ""], at, end) => {
        const reading = start(at, "error");
        Object.assign(reading, { ok: false, errorText: text.slice(at, end).replaceAll("\n", " ").trim() });
        if (busId)
          reading.gpus.push({ location: parsePciLocation(busId), fault: "nvidia-smi cannot reach it" });
      },
    ],
    ...FAILURES.map((pattern): Matcher => [
      pattern,
      (_, at, end) => {
        const errorText = text.slice(at, end).replaceAll("\n", " ").trim();
        Object.assign(start(at, "error"), { ok: false, errorText });
      },
    ]),
    [loose`NVML library version: (${DRIVER})`, ([nvml], at) => (open(at, "error", "nvml").nvml = nvml)],
    [
      loose`WARNING: infoROM is corrupted at gpu (${BUS_ID})`,
      ([busId], at) => addNote(readings.open(at), `The infoROM of the GPU at ${busId} is corrupted.`),
    ],
  ]);
  return readings.all;
}
