import { exitCodeOf } from "../../../cli/print/failure";
import { plain, table } from "../../../cli/print/output";
import { NodeError } from "../../../model/node-error";
import { PlanRefused } from "../../../plan/plan";
import { SshError } from "../../../ssh/connection";
import { ControllerError } from "../../../system/controller-error";

test("text cannot steer the terminal", () => {
  expect(plain("a\x1b[2Jb\x1b]0;title\x07c\r\u202ed\n\té")).toBe("abcd\n\té");
});

test("a table aligns its columns and keeps a row on one line", () => {
  expect(
    table([
      ["a", "b"],
      ["long", "c\nd"],
      ["e", ""],
    ]),
  ).toBe("a     b\nlong  c d\ne");
});

test.each([
  [new PlanRefused("refused"), 2],
  [new SshError("config", "bad config"), 2],
  [new SshError("login", "bad login"), 1],
  [new NodeError("step"), 1],
  [new ControllerError("engine"), 1],
  [new TypeError("bug"), undefined],
])("the exit code of %s is %s", (error, code) => {
  expect(exitCodeOf(error)).toBe(code);
});
