import fc from "fast-check";
import { libraryBuilds } from "../../../recipes/library/apt";
import { chooseBuild } from "../../../recipes/library/resolve";
import { ncclLibrary } from "../../../recipes/nccl";
import { indexOf, listed } from "./stanzas";

const pair = (version: string) => [`libnccl2 ${version}`, `libnccl-dev ${version}: libnccl2 (= ${version})`];
const lines = [
  "2.7.8-1+cuda10.1",
  "2.8.3-1+cuda10.2",
  "2.19.3-1+cuda12.2",
  "2.9.9-1+cuda12.4",
  "2.25.1-1+cuda12.4",
  "2.25.1-2+cuda12.4",
  "2.25.1-1+cuda12.8",
  "2.28.3-1+cuda12.9",
  "2.29.2-1+cuda12.10",
  "2.28.3-1+cuda13.0",
]
  .flatMap(pair)
  // Ubuntu's own build, and headers whose library a mirror lacks.
  .concat(pair("2.30.1-2"), "libnccl-dev 2.30.1-1+cuda12.4");
const choose = (request: string, series: string, order = lines) =>
  listed(
    chooseBuild(
      ncclLibrary,
      libraryBuilds(indexOf(...order), ncclLibrary.packages.apt),
      request,
      series,
    ).packages(),
  );

test.each([
  ["auto", "12.4", "2.25.1-2+cuda12.4"],
  ["auto", "12.6", "2.25.1-2+cuda12.4"],
  ["auto", "12.9", "2.28.3-1+cuda12.9"],
  ["auto", "12.0", "2.19.3-1+cuda12.2"],
  ["auto", "13.1", "2.28.3-1+cuda13.0"],
  ["auto", "10.1", "2.7.8-1+cuda10.1"],
  ["2.19", "12.8", "2.19.3-1+cuda12.2"],
  [">=2.28", "12.4", "2.28.3-1+cuda12.9"],
])("NCCL %s for CUDA %s is %s, in any order of the index", (request, series, version) => {
  fc.assert(
    fc.property(fc.shuffledSubarray(lines, { minLength: lines.length }), (order) => {
      expect(choose(request, series, order)).toEqual([`libnccl-dev=${version}`, `libnccl2=${version}`]);
    }),
    { seed: 1, numRuns: 10 },
  );
});

test.each([
  ["auto", "11.8", /no NCCL for CUDA 11\.8/],
  ["auto", "10.0", /no NCCL for CUDA 10\.0/],
  ["2.25", "13.0", /no NCCL 2\.25 for CUDA 13\.0.\n.*one of: 2\.28\.3\./],
])("NCCL %s for CUDA %s is refused", (request, series, message) => {
  expect(() => choose(request, series)).toThrow(message);
});
