import { emptyLock } from "../../../fleet/lock";
import { LockBuilder } from "../../../plan/resolve/lock-builder";

const [ampere, hopper, ubuntu] = [
  "debian12 x86_64 sm_86",
  "debian12 x86_64 sm_90",
  "ubuntu22.04 x86_64 sm_86",
];
const pin = (version: string) => ({ from: "runfile", version, sha256: "0".repeat(64) }) as const;

function locked() {
  const book = new LockBuilder(emptyLock(), []);
  book.use(ampere, "cuda", "12", pin("12.4.1"));
  book.use(ubuntu, "cuda", "12", pin("12.2.0"));
  return book.close(true).lock;
}

test("a pin answers its own wish only, and other classes of GPU borrow within one OS", () => {
  const book = new LockBuilder(locked(), []);
  expect(book.pins(ampere, "cuda", "12")).toEqual([pin("12.4.1")]);
  expect(book.pins(ampere, "cuda", "12.4")).toEqual([]);
  expect(book.pins(hopper, "cuda", "12")).toEqual([]);
  expect(book.platformPins(hopper, "cuda", "12")).toEqual([pin("12.4.1")]);
});

test("an entry that no node used goes only when every node was seen", () => {
  const close = (prune: boolean) => {
    const book = new LockBuilder(locked(), []);
    book.use(ampere, "cuda", "12", pin("12.4.1"));
    return book.close(prune);
  };
  expect(close(false)).toEqual({ lock: locked(), lockChanges: [] });
  expect(close(true).lockChanges).toEqual([{ target: ubuntu, part: "cuda", wish: "12", from: "12.2.0" }]);
  expect(Object.keys(close(true).lock.targets)).toEqual([ampere]);
});

test("an update replaces the entries of the nodes that were reached, and keeps the rest", () => {
  const book = new LockBuilder(locked(), ["cuda"]);
  expect(book.pins(ampere, "cuda", "12")).toEqual([]);
  book.use(ampere, "cuda", "12", pin("12.8.0"));
  const { lock, lockChanges } = book.close(false);
  expect(lockChanges).toEqual([{ target: ampere, part: "cuda", wish: "12", from: "12.4.1", to: "12.8.0" }]);
  expect(lock.targets[ampere].cuda).toEqual([{ wish: "12", pin: pin("12.8.0") }]);
  expect(lock.targets[ubuntu]).toEqual(locked().targets[ubuntu]);
});
