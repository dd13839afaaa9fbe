import fc from "fast-check";
import type { Facts } from "../../../model/facts/facts";
import type { GenerationFacts } from "../../../model/facts/generations";
import { choiceFiles, cmakeArchitectures } from "../../../recipes/choices";
import { surplusGenerations } from "../../../recipes/cleanup";
import { loaderFile, recentGenerations } from "../../../recipes/generation/recent";

const day = 24 * 3600;
const times = { now: 100 * day, lastSwitch: 99 * day };
const whole = (more: Partial<GenerationFacts> = {}): GenerationFacts => ({
  parts: {},
  isFinalised: true,
  touched: 98 * day,
  ...more,
});

function node(recent: string[], others: Facts["generations"] = {}, more: Partial<Facts> = {}): Facts {
  const generations = { ...Object.fromEntries(recent.toSorted().map((id) => [id, whole()])), ...others };
  const notes = { generations: `${recent.join("\n")}\n` };
  return { files: {}, records: [], current: recent[0], notes, times, generations, ...more } as Facts;
}

test("the most recently current are kept, whatever their versions", () => {
  const ids = fc.uniqueArray(fc.stringMatching(/^cuda-1[0-3]\.[0-9]$/), { minLength: 1 });
  const property = fc.property(ids, fc.integer({ min: 1, max: 5 }), (recent, keep) => {
    expect(surplusGenerations(node(recent), keep).sort()).toEqual(recent.slice(keep).sort());
  });
  fc.assert(property, { seed: 1 });
  expect(surplusGenerations(node(["d", "a", "c", "b"]))).toEqual(["b"]);
});

test("with no note, the loader's file gives the order", () => {
  const lines = ["c/cuda/lib64", "c/openblas/lib", "gone/cuda/lib64", "a/cuda/lib64", "b/cuda/lib64"];
  const files = { [loaderFile]: lines.map((it) => `/opt/gpunode/generations/${it}\n`).join("") };
  expect(recentGenerations(node(["c", "b", "a"], {}, { notes: {}, files }))).toEqual(["c", "a", "b"]);
});

test.each([
  ["staged since the last switch", whole({ touched: 99.5 * day }), false],
  ["half built since the last switch", whole({ isFinalised: false, touched: 99.5 * day }), false],
  ["staged days before it", whole(), false],
  ["staged weeks before it", whole({ touched: 80 * day }), true],
  ["half built before it", whole({ isFinalised: false }), true],
  ["failed before it", whole({ verification: { status: "failed", subject: "" } }), true],
])("one that was never current, %s", (_, other, goes) => {
  expect(surplusGenerations(node(["a"], { other }), 1)).toEqual(goes ? ["other"] : []);
});

test("nothing goes while a switch may yet be undone", () => {
  expect(surplusGenerations(node(["a", "b"], {}, { records: ["before-switch"] }), 1)).toEqual([]);
});

test("CMake gets the same code as nvcc", () => {
  const codes = (...names: string[]) => cmakeArchitectures(names.map((it) => `arch=compute_0,code=${it}`));
  expect(codes("sm_75", "sm_86", "compute_86")).toBe("75-real;86");
  expect(codes("sm_21", "compute_20")).toBe("21-real;20-virtual");
});

test("users can choose a generation with apps, but not one whose manifest is invalid", () => {
  const [cuda, gencode] = [{ version: "12.4.1" }, ["arch=compute_86,code=sm_86"]];
  const files = choiceFiles(
    node(["a", "b"], {
      a: whole({ manifest: { cuda, gencode, apps: [{ name: "kaldi", kind: "kaldi", options: {} }] } }),
      b: whole({ manifest: { cuda, gencode: ["}; exec reboot; {"] } }),
    }),
  );
  expect(files["/opt/gpunode/choices/a"]).toMatch(
    /^KALDI_ROOT=\/opt\/gpunode\/versions\/cuda-12\.4\.1-apps-\w+\/apps\/kaldi$/m,
  );
  expect(files["/opt/gpunode/choices/order"]).toBe("a\n");
});

test("a module is named after the versions, and after the id too where users may already load that", () => {
  const id = "cuda-12.4.1-0123456789";
  const manifest = { cuda: { version: "12.4.1" }, cudnn: { version: "9.1" }, openblas: {}, gencode: [] };
  const modules = "/opt/gpunode/modulefiles/gpunode";
  const [byId, byName] = [`${modules}/12.4.1.0123456789`, `${modules}/12.4.1.cudnn-9.1`];
  const offered = (files: Facts["files"]) =>
    choiceFiles(node([id], { [id]: whole({ manifest }) }, { files }));
  const path = "/opt/gpunode/versions/cuda-12.4.1-cudnn-9.1";
  expect(offered({})[byName]).toContain(`LD_RUN_PATH {${path}/cuda/lib64:${path}/openblas/lib}`);
  expect(offered({})[byId]).toBeUndefined();
  expect(offered({ [byId]: "released" })[byId]).toBe(offered({})[byName]);
});
