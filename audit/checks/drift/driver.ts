// The driver against the toolkit, and where it came from.
import { type Driver, neededDriver, support } from "../../../catalog/drivers";
import { toolkitOf } from "../../../catalog/toolkits";
import { compareVersions, isDotted, upstreamVersion } from "../../../catalog/version";
import type { Facts } from "../../../model/facts/facts";
import { installedDriver, ownGpus } from "../../../model/facts/gpus";
import { type Finding, finding, type Unknown } from "../../../model/finding";
import { driverChange } from "../../../recipes/driver/change";
import { generationOf } from "../../../recipes/stack";
import { driftRules } from "../../rules/drift";
import type { Subject } from "../check";
import { isCompat, loaded, mainShell, pathOf, toolkitInUse } from "../in-use";

const driverPackage =
  /^(cuda-drivers|nvidia-(driver|dkms|kernel-dkms|kernel-open-dkms|utils|open|\d+$)|libnvidia-compute|libcuda1|a?kmod-nvidia|xorg-x11-drv-nvidia)/;

function missing({ facts, settings }: Subject): Finding[] {
  if (installedDriver(facts) !== undefined || ownGpus(facts).length === 0) return [];
  const isInstalledByUp = settings && settings.driver.version !== "keep" && facts.installer;
  return [
    finding(driftRules["driver-missing"], {
      expected: "a driver",
      actual: null,
      evidence: ownGpus(facts).map((it) => `${it.name} at ${it.busId}`),
      fix: isInstalledByUp ? "Run `gpunode up`, which installs it." : undefined,
    }),
  ];
}

function mixed({ driver, packages, packagesUnread }: Facts): (Finding | Unknown)[] {
  if (packagesUnread && driver.uninstaller)
    return [
      { check: "driver-mixed", component: "driver", reason: "The list of packages could not be read." },
    ];
  const packaged = Object.entries(packages).filter(
    ([name, version]) => driverPackage.test(name) && /^\d{3,}\./.test(upstreamVersion(version)),
  );
  if (packaged.length === 0 || !(driver.uninstaller ?? driver.unpackaged)) return [];
  const evidence = [
    ...(driver.uninstaller ? [`${driver.uninstaller} exists`] : []),
    ...(driver.unpackaged ? [`No package holds ${driver.unpackaged}`] : []),
    ...packaged.slice(0, 5).map((it) => it.join(" ")),
  ];
  const fix = driver.uninstaller
    ? undefined
    : `When the node is idle, remove ${driver.unpackaged} and the rest of that driver, reinstall the driver's packages, and reboot.`;
  return [
    finding(driftRules["driver-mixed"], {
      expected: "one source",
      actual: "runfile and packages",
      evidence,
      fix,
    }),
  ];
}

/** The recipes compare only packages and modules. A library of another version was installed in some other way. */
function library({ facts, stack }: Subject): Finding[] {
  const { library: actual, loaded: running = actual } = facts.driver;
  // The health checks report a library that differs from the loaded module.
  if (running !== actual) return [];
  const expected = stack?.driver?.version;
  if (!stack || !expected || !actual || actual === expected || driverChange(stack, facts)) return [];
  const fix = `Remove the libcuda.so.${actual} that \`ldconfig -p\` leads to, reinstall the driver's packages, and run \`sudo ldconfig\`. gpunode removes only what it installed.`;
  return [finding(driftRules["driver-version"], { subject: "libcuda.so.1", expected, actual, fix })];
}

function tooOld(subject: Subject): Finding[] {
  const { facts, software, stack } = subject;
  const [version, inUse] = [installedDriver(facts), toolkitInUse(subject)];
  if (!version || !isDotted(version) || !inUse) return [];
  const toolkit = toolkitOf(inUse.version);
  const driver: Driver = {
    version,
    modules: "proprietary",
    installed: true,
    reportedCuda: facts.driver.cuda,
  };
  const libcuda = loaded("libcuda.so.1", mainShell(software), software);
  const compat =
    libcuda?.version && isCompat(libcuda) && compareVersions(libcuda.version, version) > 0
      ? libcuda
      : undefined;
  const level = support(
    compat?.version ? { ...driver, version: compat.version, reportedCuda: undefined } : driver,
    toolkit,
  );
  // A generation is verified on its driver, and has machine code for each GPU.
  if (level === "full" || (level === "minor" && generationOf(inUse.path))) return [];
  const isMinor = level === "minor";
  return [
    finding(driftRules["driver-too-old"], {
      expected: isMinor ? `driver ${toolkit.rules.driver} or newer` : neededDriver(toolkit),
      actual: version,
      severity: isMinor ? "warning" : undefined,
      evidence: [
        `CUDA ${inUse.version} is in ${inUse.path}`,
        ...(compat ? [`Programs load ${pathOf(compat)}, of ${compat.version}`] : []),
        ...(isMinor ? ["Machine code for the GPU runs. PTX and newer features do not."] : []),
      ],
      fix:
        stack && subject.settings?.driver.version !== "keep"
          ? "Run `gpunode up --replace-driver`, which drains the node and installs a driver that supports the toolkit."
          : undefined,
    }),
  ];
}

export function driverFindings(subject: Subject): (Finding | Unknown)[] {
  return [...missing(subject), ...mixed(subject.facts), ...library(subject), ...tooOld(subject)];
}
