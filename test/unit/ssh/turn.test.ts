import pLimit from "p-limit";
import { Prompts } from "../../../ssh/login/prompts";
import { Turn } from "../../../ssh/login/turn";

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

const never = (): Promise<never> => new Promise(() => undefined);

test("time in the queue for handshakes does not count against a node", async () => {
  const queue = pLimit(1);
  const expire = jest.fn();
  const turn = new Turn();
  turn.watch(new Prompts().countdown(1000, expire).hold, new AbortController().signal);
  await jest.advanceTimersByTimeAsync(400);
  void new Turn().take(queue, () => new Promise((resolve) => setTimeout(resolve, 5000)));
  void turn.take(queue, never);
  await jest.advanceTimersByTimeAsync(5500);
  expect(expire).not.toHaveBeenCalled();
  await jest.advanceTimersByTimeAsync(200);
  expect(expire).toHaveBeenCalledTimes(1);
});

test.each([
  ["is freed gives up", true, 1],
  ["is not freed keeps", false, 0],
])("work that %s its turn", async (_, isFreed, started) => {
  const queue = pLimit(1);
  const next = jest.fn(never);
  void new Turn().take(queue, never, (free) => new Prompts().after(1000, () => isFreed && free()));
  void new Turn().take(queue, next);
  await jest.advanceTimersByTimeAsync(2000);
  expect(next).toHaveBeenCalledTimes(started);
});
