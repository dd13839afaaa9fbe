import { findGpu } from "../../../catalog/gpus";
import { Refusal, type Requirements, type Resolution } from "../../../catalog/requirements";
import { resolve } from "../../../catalog/resolve";

export function attempt(wish: Requirements): Resolution | Refusal {
  try {
    return resolve(wish);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** `cards` is a list of names, such as `K40c, K20m`. */
export function resolved(cards: string, wish: Partial<Requirements> = {}): Resolution {
  return resolve({ cards: cards.split(",").map(findGpu), ...wish });
}

export function refused(cards: string, wish: Partial<Requirements> = {}): Refusal {
  const result = attempt({ cards: cards.split(",").map(findGpu), ...wish });
  if (result instanceof Refusal) return result;
  throw new Error(`Not refused: ${JSON.stringify(result)}`);
}
