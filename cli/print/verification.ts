import type { Verification } from "../../model/verification";
import { table } from "./output";
import { indent } from "./plan";

const queries = {
  toolkit: "NVIDIA's deviceQuery, from the toolkit",
  samples: "NVIDIA's deviceQuery, built from the toolkit's samples",
  gpunode: "gpunode's own device query (this toolkit has no deviceQuery)",
};

/** Whether some GPU was seen to compute, and none to fail. */
export function isGood({ status }: Verification): boolean {
  return status === "verified" || status === "partly-verified";
}

export function verificationText({ gpus, problems, deviceQuery }: Verification): string {
  const rows = gpus.map(({ busId, name, status, detail }) => [busId, name, status.replace("-", " "), detail]);
  const lines = [table(rows), ...problems, deviceQuery && `cards listed by ${queries[deviceQuery]}`];
  return indent(lines.filter(Boolean).join("\n"));
}
