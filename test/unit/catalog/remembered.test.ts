import { resolve } from "../../../catalog/resolve";
import { remembered } from "../../../system/remembered";

test("equal questions are answered once, and a question that has changed is asked again", () => {
  const answer = jest.fn((list: number[]) => list.length);
  const length = remembered(answer);
  const list = [1];
  expect([length(list), length([1])]).toEqual([1, 1]);
  list.push(2);
  expect([length(list), answer.mock.calls.length]).toEqual([2, 2]);
});

test("what one caller does to its resolution does not reach the next", () => {
  const wish = { cards: [{ name: "NVIDIA GeForce RTX 3090", computeCapability: "8.6" }] };
  resolve(wish).gencode.length = 0;
  expect(resolve(wish).gencode).toContain("arch=compute_86,code=sm_86");
});
