import type { Check } from "../check";
import { checkDriver, checkFabricManager } from "./driver";
import { checkCards, checkMemory, checkXids } from "./gpus";
import { checkNextBoot } from "./next-boot";
import { checkRepositories } from "./repositories";
import { checkUpdates } from "./updates";

export const healthChecks: Check[] = [
  checkDriver,
  checkFabricManager,
  checkNextBoot,
  checkCards,
  checkMemory,
  checkXids,
  checkUpdates,
  checkRepositories,
];
