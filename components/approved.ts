import * as pulumi from "@pulumi/pulumi";
import { approve } from "../provider/approval";

/**
 * A resource's inputs with the approval that the provider asks for. A preview approves nothing. Nor does a run in
 * which an input or `when` stays unknown, because the resource that it comes from failed or was skipped.
 */
export function approved(
  type: string,
  name: string,
  inputs: pulumi.Inputs,
  when: pulumi.Input<boolean> = true,
): pulumi.Inputs {
  if (pulumi.runtime.isDryRun()) return inputs;
  const __approval = pulumi
    .all([inputs, when])
    .apply(([values, isDue]) => (isDue ? approve(type, name, values) : undefined));
  return { ...inputs, __approval };
}
