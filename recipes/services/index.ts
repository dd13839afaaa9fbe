import type { Facts } from "../../model/facts/facts";
import type { Stack } from "../stack";
import { driverService } from "./service";

const persistence = driverService({
  name: "persistence",
  unit: "nvidia-persistenced",
  // Ubuntu's packages have the daemon among the compute utilities.
  isWanted: ({ packages }) => packages.some(({ name }) => /^nvidia-(persistenced|compute-utils)/.test(name)),
});

const fabricManager = driverService({
  name: "Fabric Manager",
  unit: "nvidia-fabricmanager",
  isWanted: (_, facts) => facts.nvswitch,
});

export const services = [persistence, fabricManager];

/** The units that this driver needs running. */
export function driverServices(stack: Stack, facts: Facts): string[] {
  return services.filter((it) => it.isWanted(stack, facts)).map((it) => it.unit);
}
