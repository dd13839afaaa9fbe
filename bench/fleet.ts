// A lab whose nodes are all provisioned and recorded in the Pulumi state, as a fleet in use is.
import path from "node:path";
import { type Lab, startLab } from "../test/lab";
import { addLayer } from "../test/lab/layers";
import { outputOf } from "../test/lab/processes";

/** OpenBLAS is left out: the lab's overlay would copy its 100 MB on every node at an upgrade. */
export const stack = { cuda: "12.4", cudnn: "9", openblas: "none" };
export const nextCuda = "12.8";

export interface BenchFleet {
  lab: Lab;
  names: string[];
}

function writeFleet(lab: Pick<Lab, "node" | "writeFleet">, names: string[]): void {
  const nodes = names.map((name) => [name, { host: lab.node(name).address }]);
  lab.writeFleet({ defaults: stack, nodes: Object.fromEntries(nodes) });
}

/** Only the first node is provisioned. The others start from its disk. */
export async function withFleet(size: number, use: (fleet: BenchFleet) => Promise<void>): Promise<void> {
  const names = Array.from({ length: size }, (_, i) => `node${i + 1}`);
  const lab = await startLab({
    nodes: names.map((name) => ({ name })),
    layers: (below) =>
      addLayer("python", below, { script: 'sh "$1"', files: [path.join(__dirname, "add-python.sh")] }),
    async prepareFirst(first) {
      writeFleet(first, ["node1"]);
      outputOf("Provisioning the first node", await first.gpunode(["up", "--yes"]));
    },
  });
  try {
    writeFleet(lab, names);
    outputOf("Recording the nodes", await lab.gpunode(["up", "--yes"]));
    await use({ lab, names });
  } finally {
    await lab.stop();
  }
}
