import { emptyLock } from "../../../fleet/lock";
import { LockBuilder } from "../../../plan/resolve/lock-builder";

const [ampere, hopper, ubuntu] = [
  "debian12 x86_64 sm_86",
  "debian12 x86_64 sm_90",
  "ubuntu22.04 x86_64 sm_86",
];
const pin = (version: string) => ({ from: "runfile", version, sha256: "0".repeat(64) }) as const;

function locked() {
  const builder = new LockBuilder(emptyLock(), []);
  builder.use(ampere, "cuda", "12", pin("12.4.1"));
  builder.use(ubuntu, "cuda", "12", pin("12.2.0"));
  return builder.close(true).lock;
}

test("a pin matches only its requested version, and other classes of GPU on the same OS can reuse it", () => {
  const builder = new LockBuilder(locked(), []);
  expect(builder.pins(ampere, "cuda", "12")).toEqual([pin("12.4.1")]);
  expect(builder.pins(ampere, "cuda", "12.4")).toEqual([]);
  expect(builder.pins(hopper, "cuda", "12")).toEqual([]);
  expect(builder.platformPins(hopper, "cuda", "12")).toEqual([pin("12.4.1")]);
});

test("an entry that no node used goes only when every node was seen", () => {
  const close = (prune: boolean) => {
    const builder = new LockBuilder(locked(), []);
    builder.use(ampere, "cuda", "12", pin("12.4.1"));
    return builder.close(prune);
  };
  expect(close(false)).toEqual({ lock: locked(), lockChanges: [] });
  expect(close(true).lockChanges).toEqual([{ target: ubuntu, part: "cuda", wish: "12", from: "12.2.0" }]);
  expect(Object.keys(close(true).lock.targets)).toEqual([ampere]);
});

test("an update replaces the entries of the nodes that were reached, and keeps the rest", () => {
  const builder = new LockBuilder(locked(), ["cuda"]);
  expect(builder.pins(ampere, "cuda", "12")).toEqual([]);
  builder.use(ampere, "cuda", "12", pin("12.8.0"));
  const { lock, lockChanges } = builder.close(false);
  expect(lockChanges).toEqual([{ target: ampere, part: "cuda", wish: "12", from: "12.4.1", to: "12.8.0" }]);
  expect(lock.targets[ampere].cuda).toEqual([{ wish: "12", pin: pin("12.8.0") }]);
  expect(lock.targets[ubuntu]).toEqual(locked().targets[ubuntu]);
});
