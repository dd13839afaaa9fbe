import { auditFleet } from "../../../audit/audit-fleet";
import type { PlannedNode } from "../../../plan/plan";
import type { Pool } from "../../../ssh/pool";

const whole = "\nend yes\nexamined yes\n";

/** A node for each answer. */
function audit(answers: (string | Error)[]): ReturnType<typeof auditFleet> {
  const settings = { cuda: { from: "packages" } };
  const nodes = answers.map((answer, at) => ({ name: `n${at}`, address: answer, settings }));
  const get = (answer: string | Error): object => ({
    disconnect: () => undefined,
    run: () =>
      answer instanceof Error
        ? Promise.reject(answer)
        : Promise.resolve({ code: 0, stdout: answer, stderr: "" }),
  });
  return auditFleet(nodes as unknown as PlannedNode[], { pool: { get } as unknown as Pool });
}

test("a fault on one node is its one finding, and the others are reported", async () => {
  expect((await audit([new TypeError("odd\x1b[2J"), whole])).nodes).toMatchObject([
    {
      status: "unreachable",
      findings: [{ code: "audit-failed", actual: expect.stringMatching(/^TypeError: odd[ -~]*$/) }],
    },
    { findings: [] },
  ]);
});

test.each(["constructor", "__proto__", "toString"])("%s is a name like any other", async (name) => {
  const lines = [`kernel ${name} ${name}`, `current ${name}`, "pci 0000:3b:00.0 0x2204 0x030000 nvidia"];
  const [node] = (await audit([lines.join("\n") + whole])).nodes;
  expect(node?.runs.kernel).toBe(name);
  expect(node?.findings.map((it) => it.code)).toEqual(["toolkit-missing", "driver-missing"]);
});

test("a script that is cut off after apt's sources shows no path of theirs", async () => {
  const said = JSON.stringify(await audit(["at /etc/apt\nsource https://apt.example.org/t0ken/cuda\n"]));
  expect(said).toContain("https://apt.example.org");
  expect(said).not.toContain("t0ken");
});
