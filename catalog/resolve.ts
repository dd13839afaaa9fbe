import { remembered } from "../system/remembered";
import { Incompatibility } from "./candidates";
import { refuse } from "./refusals";
import { readRequirements } from "./request";
import { Refusal, type Requirements, type Resolution } from "./requirements";
import { toResolution } from "./resolution";
import { search } from "./search";

const resolveOnce = remembered((requirements: Requirements): Resolution => {
  const request = readRequirements(requirements);
  const choice = search(request);
  if (choice instanceof Incompatibility) throw refuse(request, choice);
  return toResolution(request, choice);
});

/**
 * The versions that best meet the requirements. If there are none, it throws a Refusal with the nearest stack that
 * works.
 */
export function resolve(requirements: Requirements): Resolution {
  return structuredClone(resolveOnce(requirements));
}

/** Like `resolve`, but it returns undefined where the requirements cannot be met. */
export function tryResolve(requirements: Requirements): Resolution | undefined {
  try {
    return resolve(requirements);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
