// Whether a node uses Fabric Manager. From HGX B200 on, the NVSwitches are not on the PCI bus.
import type { Facts } from "./facts";

export function hasFabricService({ services }: Facts): boolean {
  const service = services?.["nvidia-fabricmanager"];
  return service !== undefined && (service.enabled || service.active);
}

/** An enabled service is not enough: an image may enable it on a machine with no NVSwitch, where it never runs. */
export function needsFabricManager(facts: Facts): boolean {
  if (facts.nvswitch || facts.services?.["nvidia-fabricmanager"]?.active) return true;
  return hasFabricService(facts) && facts.gpus.some((it) => it.computeCapability?.startsWith("10."));
}
