// Real programs' output. It is other people's, so it lives beside the repository and not in it.
import fs from "node:fs";
import path from "node:path";
import { describeUnless } from "./describe-unless";

export const samplesFolder = path.join(__dirname, "../../shared/samples");

/** `describe` for tests that read the samples. Without them they are skipped, with the reason; CI fails. */
export function describeSamples(name: string, tests: () => void): void {
  const problem = fs.existsSync(samplesFolder) ? undefined : "There is no folder ../shared/samples.";
  describeUnless(problem, name, tests);
}
