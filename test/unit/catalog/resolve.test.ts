import { bringsOwnLibraries, parseFramework } from "../../../catalog/frameworks";
import type { AvailableVersions, Requirements } from "../../../catalog/requirements";
import { maxGcc } from "../../../catalog/toolkits";
import { refused, resolved } from "./requirements";

const warns = (text: string): unknown => expect.arrayContaining([expect.stringContaining(text)]);

describe("GPUs", () => {
  test("a K40c with two K20m on Ubuntu 14.04 takes CUDA 7.5", () => {
    expect(resolved("K40c, K20m, K20m", { os: "ubuntu14.04", cuda: "7.5" })).toMatchObject({
      cuda: "7.5",
      gencode: ["arch=compute_35,code=sm_35", "arch=compute_35,code=compute_35"],
      maxGcc: "4.9",
      warnings: [],
    });
  });

  test.each([
    ["1.3", "6.5", null, "340", "proprietary"],
    ["GTX 550 Ti", "8.0", null, "390", "proprietary"],
    ["GTX 680", "10.2", "8.7", "470", "proprietary"],
    ["K40c", "11.8", "8.7", "470", "proprietary"],
    ["V100", "12.9", "9.10", "580", "proprietary"],
    ["H100, P100", "12.9", "9.10", "580", "proprietary"],
    ["RTX 5090", "13.5", "9.28", "620", "open"],
  ])("auto gives %s CUDA %s, cuDNN %s and driver %s (%s)", (cards, cuda, cudnn, driver, modules) =>
    expect(resolved(cards)).toMatchObject({ cuda, cudnn, driver, modules, driverKept: false }),
  );

  test.each([
    ["GTX 550 Ti", "4.0", ["compute_20,code=sm_21", "compute_20,code=compute_20"]],
    ["H100, V100", "12.4", ["compute_70,code=sm_70", "compute_90,code=sm_90", "compute_90,code=compute_90"]],
    ["RTX 4090", "11.4", ["compute_86,code=sm_86", "compute_86,code=compute_86"]],
    ["GB10", "12.8", ["compute_120,code=sm_120", "compute_120,code=compute_120"]],
  ])("gencode for %s with CUDA %s", (cards, cuda, codes) =>
    expect(resolved(cards, { cuda }).gencode).toEqual(codes.map((it) => `arch=${it}`)),
  );

  test.each([
    ["V100, B200", "kernel modules"],
    ["V100, GH200", "kernel modules"],
    ["V100, 10de:2348", "kernel modules"],
    ["K40c, RTX 4090", "driver 470"],
    ["GTX 580, V100", "CUDA 8.0"],
  ])("no set serves %s", (cards, why) => {
    const refusal = refused(cards, { cuda: "12.8" });
    expect(refusal).toMatchObject({ field: "gpu", nearest: undefined, reason: expect.stringContaining(why) });
    expect(refusal.fix).toContain("No stack supports both");
  });
});

describe("refusals", () => {
  const kept = { cuda: "12.4", driver: "keep", installedDriver: "470.256.02" };

  test.each<[string, Partial<Requirements>, string, string, string]>([
    [
      "Tesla K40c",
      { cuda: "12" },
      "CUDA 12 cannot run on the Tesla K40c (compute capability 3.5).",
      "11.8",
      "470",
    ],
    ["GTX 550 Ti", { cuda: "9" }, "compute capability 2.1", "8.0", "390"],
    ["H100", { cuda: "11.2" }, "compute capability 9.0", "11.8", "620"],
    [
      "K80",
      { cuda: "9", framework: "tensorflow@1.4" },
      "TensorFlow 1.4 needs CUDA 8.0, not 9.",
      "8.0",
      "470",
    ],
    ["A100", kept, "needs driver 525.60.13 or newer, and the node has 470.256.02", "11.4", "470.256.02"],
    ["A100", { cuda: "12.4", driver: "470" }, "needs driver 525.60.13 or newer, not 470", "11.4", "470"],
    ["H100", { cuda: "12.7" }, "The catalog has no CUDA 12.7", "12.8", "620"],
    ["H100", { cuda: "12.4", os: "ubuntu24.04" }, "does not package CUDA 12.4", "12.5", "620"],
  ])("%s with %j", (cards, wish, reason, cuda, driver) => {
    const refusal = refused(cards, wish);
    expect(refusal.reason).toContain(reason);
    expect(refusal.nearest).toMatchObject({ cuda, driver });
    expect(refusal.fix).toContain(`\`cuda: ${cuda}\``);
    expect(refusal.fix).toContain(`driver ${driver}`);
  });

  test("a kept driver that is too old has two ways out", () => {
    expect(refused("A100", kept).fix).toMatch(/`cuda: 11\.4`.*CUDA 12\.4.*`driver: auto`/);
  });

  test("the GPU comes before the OS and the available versions", () => {
    expect(refused("K40c", { cuda: "12.4", os: "ubuntu24.04" }).reason).toContain("K40c");
    expect(refused("K40c", { cuda: "12.4", offer: { cuda: ["12.8.1"] } }).reason).toContain("K40c");
  });

  test.each<[string, Partial<Requirements>, string, string]>([
    ["V100", { cudnn: "9.12" }, "cudnn", "7.5 or higher"],
    ["K40c", { cudnn: "9" }, "cudnn", "5.0 or higher"],
    ["RTX 5090", { cudnn: "9.1" }, "cudnn", "too new for it"],
    ["H100", { cuda: "13.0", cudnn: "8" }, "cudnn", "CUDA 13.0"],
    ["V100", { driver: "590" }, "driver", "last branch is 580"],
    ["H100", { driver: "470" }, "driver", "520 or newer"],
    ["V100", { modules: "open" }, "driver", "needs the proprietary"],
    ["H100", { driver: "keep" }, "driver", "no installed driver"],
    ["K40c", { os: "ubuntu24.04" }, "os", "does not package"],
    ["H100", { cuda: "latest" }, "cuda", "not a version"],
    ["H100", { os: "ubuntu" }, "os", "not an OS"],
    ["H100", { cards: [] }, "gpu", "no NVIDIA GPU"],
    ["4.0", {}, "gpu", "No known CUDA"],
  ])("%s with %j blames %s", (cards, wish, field, reason) =>
    expect(refused(cards, wish)).toMatchObject({ field, reason: expect.stringContaining(reason) }),
  );
});

describe("drivers", () => {
  test.each<[Partial<Requirements>, string, string, boolean]>([
    [{}, "12.2", "535.104.05", true],
    [{ cuda: "12" }, "12.2", "535.104.05", true],
    [{ cuda: "12.8" }, "12.8", "535.104.05", true],
    [{ cuda: "13.0" }, "13.0", "620", false],
    [{ driver: "535" }, "12.2", "535.104.05", true],
    [{ driver: "535.104.05" }, "12.2", "535.104.05", true],
    [{ driver: "550" }, "12.4", "550", false],
    [{ cuda: "12.2", modules: "open", installedModules: "proprietary" }, "12.2", "620", false],
  ])("with 535.104.05 installed, %j gives CUDA %s and driver %s", (wish, cuda, driver, driverKept) =>
    expect(resolved("A100", { installedDriver: "535.104.05", ...wish })).toMatchObject({
      cuda,
      driver,
      driverKept,
    }),
  );

  test("minor-version compatibility warns about PTX, and does not exist before CUDA 11", () => {
    expect(resolved("A100", { cuda: "12.8", installedDriver: "535.104.05" }).warnings).toEqual(warns("PTX"));
    expect(resolved("V100", { cuda: "10.2", installedDriver: "418.39" }).driverKept).toBe(false);
  });

  test("an installed driver that cannot run the GPU is replaced", () => {
    expect(resolved("K40c", { installedDriver: "535.104.05" })).toMatchObject({
      driver: "470",
      driverKept: false,
    });
  });
});

describe("the OS", () => {
  test("a gcc that is too new warns", () => {
    expect(resolved("A100", { cuda: "11.8", os: "debian12", packaged: false }).warnings).toEqual(
      warns("gcc up to 11"),
    );
    expect(resolved("K80", { cuda: "8.0", os: "ubuntu16.04" }).warnings).toEqual([]);
    expect([maxGcc("12.4"), maxGcc("14.0")]).toEqual(["13", null]);
  });

  test("an unconfirmed list guides auto, and only warns", () => {
    expect(resolved("K40c", { os: "ubuntu14.04" }).cuda).toBe("10.1");
    expect(resolved("K40c", { os: "ubuntu14.04", cuda: "9.0" }).warnings).toEqual(
      warns("not known to package"),
    );
  });
});

describe("frameworks", () => {
  test.each([
    ["K80", "tensorflow@1.4", "8.0", "6.0", false],
    ["V100", "tf@2.10.1", "11.2", "8.1", false],
    ["H100", "torch@2.5", "12.4", "9.1", true],
    ["V100", "pytorch@2.11", "12.6", "9.10", true],
  ])("%s with %s takes CUDA %s and cuDNN %s", (cards, framework, cuda, cudnn, frameworkBringsLibraries) => {
    expect(resolved(cards, { framework })).toMatchObject({ cuda, cudnn, frameworkBringsLibraries });
    expect(bringsOwnLibraries(framework)).toBe(frameworkBringsLibraries);
  });

  test("one that loads the node's libraries refuses others", () => {
    expect(refused("K80", { framework: "tf@1.4", cudnn: "7" }).reason).toContain("needs cuDNN 6.0");
    expect(refused("A100", { framework: "tf@2.10", cuda: "12.4" }).field).toBe("cuda");
    expect(resolved("A100", { framework: "tf@2.10", cuda: "11.8" }).warnings).toEqual(
      warns("tested with CUDA 11.2"),
    );
  });

  test("one with its own libraries needs only the GPU and the driver", () => {
    expect(resolved("H100", { framework: "torch@2.5", cuda: "13.0" }).warnings).toEqual(warns("extensions"));
    expect(refused("K40c", { framework: "torch@1.6" }).fix).toContain("pytorch@1.2");
    expect(refused("RTX 5090", { framework: "torch@2.5" }).fix).toContain("pytorch@2.7");
    expect(refused("A100", { framework: "torch@2.9", driver: "470" }).reason).toContain("brings CUDA 12.6");
  });

  test.each([
    ["pytoch@2.5", "did you mean pytorch"],
    ["pytorch", "major and a minor"],
    ["tf@1.99", "tensorflow@1.15"],
  ])("%s is refused", (text, message) => expect(() => parseFramework(text)).toThrow(message));
});

describe("offers", () => {
  const offer: AvailableVersions = {
    cuda: ["12.8.1", "12.4.0", "12.4.1", "13.0.2"],
    cudnn: [
      { version: "9.10.2.21", cuda: "12" },
      { version: "9.13.0.50", cuda: "12" },
      { version: "9.13.0.50", cuda: "13" },
      { version: "8.9.7.29", cuda: "12.2" },
    ],
    drivers: [
      { version: "590.48.01", modules: "open" },
      { version: "580.95.05", modules: "open" },
      { version: "580.95.05", modules: "proprietary" },
    ],
  };

  test("only what is offered is chosen, and a long-lived branch before a newer one", () => {
    expect(resolved("H100", { offer })).toMatchObject({
      cudaRelease: "13.0.2",
      cudnnCuda: "13",
      driver: "580.95.05",
      modules: "open",
    });
    expect(resolved("V100", { offer })).toMatchObject({
      cudaRelease: "12.8.1",
      cudnn: "9.10.2.21",
      modules: "proprietary",
    });
    expect(resolved("H100", { offer, cuda: "12.4", cudnn: "8" })).toMatchObject({
      cudaRelease: "12.4.1",
      cudnnCuda: "12.2",
    });
  });

  test("a refusal lists the offer", () => {
    const refusal = refused("H100", { offer, cuda: "12.5" });
    expect(refusal.fix).toContain("Available: 12.4.0, 12.4.1, 12.8.1, 13.0.2.");
    expect(refusal.nearest?.cudaRelease).toBe("12.4.1");
  });

  test("what is newer than the catalog works, with a warning for each", () => {
    const future: AvailableVersions = {
      cuda: ["14.0.0"],
      cudnn: [{ version: "10.0.0.1", cuda: "14" }],
      drivers: [{ version: "700.10", modules: "open" }],
    };
    const resolution = resolved("13.0", { offer: future });
    expect(resolution).toMatchObject({ cuda: "14.0", cudnn: "10.0.0.1", driver: "700.10", maxGcc: null });
    expect(resolution.gencode[0]).toBe("arch=compute_130,code=sm_130");
    expect(resolution.warnings.filter((it) => it.includes("newer than the catalog"))).toHaveLength(4);
    expect(refused("V100", { offer: future }).reason).toContain("V100");
    expect(refused("13.0").field).toBe("gpu");
    expect(resolved("12.5").gencode[0]).toBe("arch=compute_121,code=sm_121");
  });

  test("a driver's own report settles whether it serves a toolkit newer than the catalog", () => {
    const wish = {
      offer: { cuda: ["13.6.0", "14.0.0"] },
      installedDriver: "630.10",
      installedDriverCuda: "13.6",
    };
    expect(resolved("H100", wish)).toMatchObject({ cuda: "13.6", driverKept: true });
  });
});
