import { distributionCompilers, distributionToolkits, repositoryToolkits } from "../../../recipes/cuda/apt";
import { repositoryCudnn } from "../../../recipes/cudnn/apt";
import { indexOf, listed } from "./stanzas";

describe("the repository's toolkits", () => {
  const toolkits = [
    "cuda-toolkit 12.4.1-1",
    "cuda-toolkit-12 12.4.1-1",
    "cuda-toolkit-12-4 12.4.0-1: cuda-toolkit-config-common, cuda-toolkit-12-4-config-common, nsight-compute-2024.1.0",
    "cuda-toolkit-12-4 12.4.1-1",
    "cuda-toolkit-7-5 7.5-18",
    "cuda-toolkit-config-common 12.4.99-1",
    "cuda-toolkit-12-4-config-common 12.4.99-1",
    "nsight-compute-2024.1.0 2024.1.0.13-1",
    "cuda-demo-suite-12-4 12.4.99-1: cuda-runtime-12-4",
    "cuda-demo-suite-12-4 12.4.127-1: cuda-runtime-12-4",
    "cuda-runtime-12-4 12.4.0-1",
  ];
  const suites = (...more: string[]) =>
    repositoryToolkits(indexOf(...toolkits, ...more)).map((it) => [it.version, it.demoSuite?.version]);

  test("each has its own release's demo suite, if there is one", () => {
    expect(
      suites(
        "cuda-12-4 12.4.0-1: cuda-demo-suite-12-4 (>= 12.4.99)",
        "cuda-12-4 12.4.1-1: cuda-demo-suite-12-4 (>= 12.4.127)",
      ),
    ).toEqual([
      ["12.4.1", "12.4.127-1"],
      ["12.4.0", "12.4.99-1"],
      ["7.5", undefined],
    ]);
  });

  test("a mirror without cuda-X-Y gives the series' newest demo suite", () => {
    expect(suites()).toContainEqual(["12.4.0", "12.4.127-1"]);
  });

  test("only what has no series in its name is shared between toolkits", () => {
    const packages = repositoryToolkits(indexOf(...toolkits))[1].packages();
    expect(packages).toHaveLength(4);
    expect(packages.filter((it) => it.shared).map((it) => it.name)).toEqual(["cuda-toolkit-config-common"]);
  });
});

test.each([
  ["11.8.89~11.8.0-5~deb12u1", "11.8.0"],
  ["12.0.140~12.0.1-4build4", "12.0.1"],
  ["11.5.1-1ubuntu1", "11.5.1"],
  ["10.1.243-3", "10.1.243"],
])("the distribution's %s is CUDA %s, and only its own source is pinned", (version, release) => {
  const [offer] = distributionToolkits(
    indexOf(
      `nvidia-cuda-toolkit ${version}: libcudart, libcuda1`,
      "libcudart 1 nvidia-cuda-toolkit",
      "libcuda1 535",
    ),
  );
  expect([offer.version, ...listed(offer.packages())]).toEqual([
    release,
    "libcudart=1",
    `nvidia-cuda-toolkit=${version}`,
  ]);
});

test.each([
  ["libcudnn7-dev 7.6.5.32-1+cuda10.2", "7.6.5.32", "10.2"],
  ["libcudnn8-dev 8.0.5.39-1+cuda11.1", "8.0.5.39", "11.1"],
  ["libcudnn8-dev 8.2.4.15-1+cuda10.2", "8.2.4.15", "10.2"],
  ["libcudnn8-dev 8.9.7.29-1+cuda12.2", "8.9.7.29", "12"],
  ["libcudnn9-dev-cuda-12 9.1.0.70-1", "9.1.0.70", "12"],
])("%s is cuDNN %s for CUDA %s", (line, version, cuda) => {
  expect(repositoryCudnn(indexOf(line))).toMatchObject([{ version, cuda }]);
});

test("compilers come newest first, with no cross compiler", () => {
  expect(
    distributionCompilers([
      "g++",
      "g++-4.8",
      "g++-11",
      "g++-9",
      "g++-11-multilib",
      "g++-12-arm-linux-gnueabi",
    ]),
  ).toEqual(["11", "9", "4.8"]);
});
