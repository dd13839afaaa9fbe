import * as z from "zod";
import type { Facts } from "../model/facts/facts";
import { generationRecipes } from ".";
import type { Pins } from "./pins";

const manifestPins = z.object({
  format: z.literal(1),
  ...Object.fromEntries(generationRecipes.map((it) => [it.name, it.manifest ?? it.pin.optional()])),
});

/** What a generation was made from. Undefined where it has no manifest that can be read. */
export function pinsOf(facts: Facts, generation: string): Pins | undefined {
  const data: Record<string, unknown> | undefined = manifestPins.safeParse(
    facts.generations[generation]?.manifest,
  ).data;
  return data && (Object.fromEntries(generationRecipes.map(({ name }) => [name, data[name]])) as Pins);
}
