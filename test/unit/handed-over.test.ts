import type { Facts } from "../../model/facts/facts";
import { ownGpus } from "../../model/facts/gpus";
import { whySetAside } from "../../recipes/verify/verdict";

test.each([
  ["vfio-pci", true],
  ["nvgrace_gpu_vfio_pci", true],
  ["pci-stub", true],
  ["pciback", true],
  ["nvidia", false],
  ["nouveau", false],
  [undefined, false],
])(
  "plan, audit and verify agree on whether a card bound to %s is a virtual machine's",
  (boundTo, isGuests) => {
    const gpu = { busId: "0000:3b:00.0", name: "Tesla T4", boundTo };
    expect(ownGpus({ gpus: [gpu] } as Facts)).toEqual(isGuests ? [] : [gpu]);
    expect(whySetAside(gpu) !== undefined).toBe(isGuests);
  },
);
