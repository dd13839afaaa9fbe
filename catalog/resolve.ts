import { remembered } from "../system/remembered";
import { Obstacle } from "./candidates";
import { refuse } from "./refusals";
import { readWish } from "./request";
import { Refusal, type Requirements, type Resolution } from "./requirements";
import { toResolution } from "./resolution";
import { search } from "./search";

const resolveOnce = remembered((wish: Requirements): Resolution => {
  const request = readWish(wish);
  const choice = search(request);
  if (choice instanceof Obstacle) throw refuse(request, choice);
  return toResolution(request, choice);
});

/**
 * The versions that best meet the requirements. If there are none, it throws a Refusal with the nearest stack that
 * works.
 */
export function resolve(wish: Requirements): Resolution {
  return structuredClone(resolveOnce(wish));
}

/** Like `resolve`, but it returns undefined where the requirements cannot be met. */
export function tryResolve(wish: Requirements): Resolution | undefined {
  try {
    return resolve(wish);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
