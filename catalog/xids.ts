// What the driver's Xid numbers mean.

/** Whose fault an Xid usually is. `notice` is no fault at all. */
export type XidBlame = "application" | "notice" | "memory" | "hardware" | "unclear";

// After NVIDIA's Xid catalog of October 2025. What it answers with a reset is `hardware` or `memory`.
const xids: Record<number, [XidBlame, string]> = {
  8: ["unclear", "the GPU stopped processing"],
  11: ["application", "a program sent an invalid command stream"],
  13: ["application", "a kernel raised an exception, such as an access out of range"],
  25: ["application", "a program sent an illegal command stream"],
  31: ["application", "a kernel used an illegal address"],
  32: ["unclear", "a command stream was invalid, or corrupted on its way over PCIe"],
  38: ["unclear", "the driver's firmware failed"],
  43: ["application", "a program faulted and was stopped"],
  45: ["notice", "work was cleared away after a program was killed or another error"],
  46: ["hardware", "the GPU timed out and stopped processing"],
  48: ["memory", "a double-bit ECC error"],
  54: ["hardware", "the GPU's auxiliary power is not connected"],
  61: ["unclear", "an internal microcontroller warned of a fault"],
  62: ["hardware", "an internal microcontroller halted"],
  63: ["notice", "bad memory was marked for retirement or remapping"],
  64: ["memory", "bad memory could not be retired or remapped"],
  68: ["unclear", "the video decoder raised an exception"],
  69: ["application", "the graphics engine met an illegal command"],
  74: ["hardware", "an NVLink error"],
  79: ["hardware", "the GPU has fallen off the bus"],
  92: ["unclear", "a high rate of single-bit ECC errors"],
  94: ["memory", "an uncorrected ECC error, contained to one program"],
  95: ["memory", "an uncorrected ECC error that could not be contained"],
  106: ["notice", "a test message from the management bus"],
  107: ["notice", "a test message from the management bus"],
  109: ["hardware", "a context switch timed out"],
  110: ["hardware", "a security fault"],
  119: ["hardware", "the GPU's system processor did not answer in time"],
  120: ["hardware", "the GPU's system processor failed"],
  136: ["hardware", "an NVLink could not be trained"],
  140: ["memory", "an ECC error that the driver could not recover from"],
  143: ["hardware", "the GPU failed to initialise"],
  149: ["hardware", "an NVLink error"],
  154: ["unclear", "the driver asks for a recovery action after another error"],
  155: ["hardware", "an NVLink error that software raised"],
  156: ["hardware", "a part of the GPU was retired, which takes a reset"],
  158: ["hardware", "a fatal timeout in the GPU"],
  171: ["memory", "an uncorrectable error in the GPU's DRAM"],
  172: ["memory", "an uncorrectable error in the GPU's SRAM"],
};

export function describeXid(xid: number): { blame: XidBlame; meaning: string } {
  const [blame, meaning] = xids[xid] ?? ["unclear", "see NVIDIA's Xid catalog"];
  return { blame, meaning };
}
