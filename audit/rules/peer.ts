import { rulesOf } from "../../model/finding";

export const peerRules = rulesOf({
  "odd-one-out": {
    severity: "warning",
    component: "node",
    title: "The node differs from the other nodes",
    cause: "With no lock to compare with, the nodes were compared with one another, and they do not agree.",
    fix: "Decide what the nodes should run. `gpunode init HOST…` writes a fleet file from what they run today; set the versions there, and `gpunode up` brings each node to them.",
  },
});
