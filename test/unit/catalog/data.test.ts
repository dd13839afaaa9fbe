import cudnn from "../../../catalog/data/cudnn.json";
import frameworks from "../../../catalog/data/frameworks.json";
import toolkits from "../../../catalog/data/toolkits.json";
import { compareVersions, seriesOf } from "../../../catalog/version";
import { resolved } from "./requirements";

test.each([
  ["toolkits", toolkits.series.map((it) => it.series)],
  ["toolkits' drivers", toolkits.series.map((it) => it.driver)],
  ["cuDNN", cudnn.series.map((it) => it.series)],
  ["TensorFlow", frameworks.tensorflow.map((it) => it.version)],
  ["PyTorch", frameworks.pytorch.map((it) => it.version)],
])("the table of %s ascends, as look-ups assume", (_, versions) =>
  expect(versions).toEqual([...new Set(versions)].sort(compareVersions)),
);

test("every release resolves, under its own series", () => {
  for (const { series, releases, targets } of toolkits.series) {
    const card = `sm_${targets.split(" ")[0]}`;
    for (const cuda of releases) {
      expect(seriesOf(cuda)).toBe(series);
      expect(resolved(card, { cuda }).cudaRelease).toBe(cuda);
    }
  }
});

test("every TensorFlow resolves to the CUDA that it was tested with", () => {
  for (const { version, builds } of frameworks.tensorflow) {
    expect(resolved("6.0", { framework: `tensorflow@${version}` }).cuda).toBe(builds[0]?.cuda);
  }
});
