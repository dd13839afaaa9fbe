import { compare } from "../../model/difference";
import type { Facts } from "../../model/facts/facts";
import { installedDriver } from "../../model/facts/gpus";
import { driverChange, unfinishedChange } from "../driver/change";
import type { Pin } from "../pins";
import type { Task } from "../recipe";
import type { Stack } from "../stack";

/** A systemd service that comes with the driver's packages. */
export interface DriverService extends Task {
  unit: string;
  /** False without systemd, and where the node's driver is left alone. */
  isWanted(stack: Stack, facts: Facts): boolean;
}

/** Staging enables it, and starts it once the driver is loaded. Neither disturbs a job. */
export function driverService(service: {
  name: string;
  unit: string;
  isWanted(driver: Pin<"driver">, facts: Facts): boolean;
}): DriverService {
  const { name, unit } = service;
  const isWanted: DriverService["isWanted"] = ({ driver }, facts) =>
    driver !== undefined && facts.services !== undefined && service.isWanted(driver, facts);
  return {
    name,
    unit,
    isWanted,
    phase: "stage",
    differences: (stack, facts) => {
      // A driver change sets up the services itself.
      if (!isWanted(stack, facts) || driverChange(stack, facts) || unfinishedChange(facts)) return [];
      return (["enabled", "active"] as const).flatMap((state) =>
        compare("service", unit, state, facts.services?.[unit]?.[state] ? state : `not ${state}`),
      );
    },
    // The step that installs a driver enables its services too.
    steps: (_, facts) =>
      facts.services?.[unit]?.enabled || installedDriver(facts) === undefined
        ? []
        : [{ title: `enable ${unit}`, script: "recipes/services/enable-service.sh", args: [unit] }],
    findingCode: () => "driver-setup",
  };
}
