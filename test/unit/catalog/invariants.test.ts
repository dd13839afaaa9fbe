import fc from "fast-check";
import { findGpu } from "../../../catalog/gpus";
import {
  type AvailableVersions,
  Refusal,
  type Requirements,
  type Resolution,
} from "../../../catalog/requirements";
import { resolve } from "../../../catalog/resolve";
import { toolkitReleases } from "../../../catalog/toolkits";
import { matchesVersion } from "../../../catalog/version";
import { attempt } from "./requirements";

const rarely = <T>(...values: T[]): fc.Arbitrary<T | undefined> =>
  fc.oneof(
    { arbitrary: fc.constant(undefined), weight: 2 },
    { arbitrary: fc.constantFrom(...values), weight: 1 },
  );

const cards = [
  "1.3",
  "2.1",
  "3.0",
  "3.5",
  "5.2",
  "6.1",
  "7.0",
  "7.5",
  "8.0",
  "8.6",
  "8.9",
  "9.0",
  "10.0",
  "12.0",
];
const drivers: AvailableVersions["drivers"] = [
  { version: "470.256.02", modules: "proprietary" },
  { version: "550.54.15", modules: "proprietary" },
  { version: "580.95.05", modules: "proprietary" },
  { version: "580.95.05", modules: "open" },
];
const cudnn: AvailableVersions["cudnn"] = [
  { version: "6.0.21", cuda: "8.0" },
  { version: "8.5.0.96", cuda: "11.7" },
  { version: "9.10.2.21", cuda: "12" },
  { version: "9.13.0.50", cuda: "13" },
];

const wishes: fc.Arbitrary<Requirements> = fc.record({
  cards: fc.array(fc.constantFrom(...cards.map(findGpu)), { minLength: 1, maxLength: 2 }),
  os: rarely("ubuntu14.04", "ubuntu22.04", "ubuntu24.04", "debian13"),
  cuda: rarely("4.0", "7.5", "8", "10.2", "11", "11.2", "12.4", "12.7", ">=12", "13.0.1"),
  cudnn: rarely("none", "6", "7.6", "8", "9", "9.12"),
  driver: rarely("keep", "390", "470", "550.54.15", "580"),
  modules: rarely("open" as const, "proprietary" as const, undefined, undefined),
  installedDriver: rarely("390.157", "470.256.02", "535.104.05", "580.95.05"),
  framework: rarely("tf@1.4", "tf@2.10", "tf@2.18", "torch@1.8", "torch@2.9"),
  offer: fc.option(
    fc.record({
      cuda: fc.subarray(toolkitReleases),
      cudnn: fc.subarray(cudnn),
      drivers: fc.subarray(drivers),
    }),
    { nil: undefined, freq: 2 },
  ),
});

const outcomes = fc
  .sample(wishes, { seed: 20262, numRuns: 400 })
  .map((wish) => ({ wish, result: attempt(wish) }));
const met = outcomes.flatMap(({ wish, result }) => (result instanceof Refusal ? [] : [{ wish, result }]));
const refused = outcomes.flatMap(({ wish, result }) => (result instanceof Refusal ? [{ wish, result }] : []));

function setOf({ cudaRelease, cudnn, driver, modules, gencode }: Resolution): unknown {
  return { cudaRelease, cudnn, driver, modules, gencode };
}

test("the sample holds both outcomes", () => {
  expect(Math.min(met.length, refused.length)).toBeGreaterThan(50);
});

test("a resolution is what was requested, with native code for each GPU and PTX last", () => {
  for (const { wish, result } of met) {
    expect(matchesVersion(result.cudaRelease, wish.cuda ?? "auto")).toBe(true);
    if (wish.cudnn === "none") expect(result.cudnn).toBeNull();
    else if (wish.cudnn) expect(matchesVersion(result.cudnn ?? "", wish.cudnn)).toBe(true);
    if (wish.driver === "keep") expect(result.driver).toBe(wish.installedDriver);
    else expect(matchesVersion(result.driver, wish.driver ?? "auto")).toBe(true);
    if (wish.offer) expect(wish.offer.cuda).toContain(result.cudaRelease);
    if (wish.offer && !result.driverKept) {
      expect(wish.offer.drivers).toContainEqual({ version: result.driver, modules: result.modules });
    }
    const targets = result.gencode.slice(0, -1).map((it) => Number(it.split("sm_")[1]) / 10);
    for (const capability of wish.cards.map((card) => Number(card.computeCapability))) {
      expect(targets.some((it) => it <= capability && Math.floor(it) === Math.floor(capability))).toBe(true);
    }
    expect(result.gencode.at(-1)).toMatch(/^arch=(compute_\d+),code=\1$/);
  }
});

test("the order of GPUs and available versions does not matter, and narrowing them to the answer keeps it", () => {
  for (const { wish, result } of met) {
    const { cuda, cudnn, drivers } = wish.offer ?? {};
    const offer = { cuda: cuda?.toReversed(), cudnn: cudnn?.toReversed(), drivers: drivers?.toReversed() };
    expect(resolve({ ...wish, cards: wish.cards.toReversed(), offer })).toEqual(result);
    const locked = {
      cuda: [result.cudaRelease],
      cudnn: result.cudnn === null ? [] : [{ version: result.cudnn, cuda: result.cudnnCuda ?? result.cuda }],
      drivers: result.driverKept ? [] : [{ version: result.driver, modules: result.modules }],
    };
    expect(setOf(resolve({ ...wish, offer: locked }))).toEqual(setOf(result));
  }
});

test("a refusal's nearest stack resolves, and only GPUs that cannot share a node have none", () => {
  for (const { wish, result } of refused) {
    expect(result.message).not.toMatch(/undefined|NaN/);
    const { nearest } = result;
    expect(nearest === undefined).toBe(result.field === "gpu");
    if (!nearest) continue;
    const isElsewhere = result.fix.includes("another repository");
    const again = resolve({
      ...wish,
      ...(isElsewhere ? { offer: undefined, packaged: false } : {}),
      ...(result.fix.includes("`framework` out") ? { framework: undefined } : {}),
      cuda: nearest.cudaRelease,
      cudnn: nearest.cudnn ?? "none",
      driver: nearest.driver,
      modules: nearest.modules,
    });
    expect(setOf(again)).toEqual(setOf(nearest));
  }
});

test("auto changes no driver that some toolkit would fit", () => {
  for (const { wish } of outcomes) {
    const plain = { cards: wish.cards, installedDriver: wish.installedDriver, offer: wish.offer };
    if (!(attempt({ ...plain, driver: "keep" }) instanceof Refusal))
      expect(resolve(plain).driverKept).toBe(true);
  }
});
