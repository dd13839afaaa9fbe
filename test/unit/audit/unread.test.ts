import fc from "fast-check";
import { probeForAudit } from "../../../audit/probe";
import { type Connection, SshError } from "../../../ssh/connection";
import { loadScript } from "../../../system/script";

const script = loadScript("audit/probe/probe.sh");
const said = /(?:say "?|(?:tag|say_lines|send_file) "?|print(?:f '| "))([a-z-]+)/g;
const tags = [...new Set([...script.matchAll(said)].map(([, tag = ""]) => tag))];
const options = { toolkitPaths: [], timeoutMs: 1000 };
const whole = "\nend yes\nexamined yes\n";

function printing(stdout: string, hangs = false): Connection {
  return {
    async run() {
      if (hangs) throw new SshError("timeout", "Too slow.", { printed: { stdout, stderr: "" } });
      return { code: 0, stdout, stderr: "" };
    },
    isLocal: true,
    disconnect: () => undefined,
  };
}

test("any text gives facts or a finding, with nothing in the finding that steers a terminal", async () => {
  expect(tags).toEqual(expect.arrayContaining(["at", "asked", "stalled", "smi", "file"]));
  const word = fc.oneof(
    fc.string({ unit: "binary", maxLength: 6 }),
    fc.constantFrom("", "__proto__", "constructor", "df", "home", "/opt", "\\033[2J", "\x1b[2J", "{", "null"),
  );
  const line = fc
    .tuple(fc.constantFrom(...tags), fc.array(word, { maxLength: 5 }))
    .map(([tag, words]) => [tag, ...words].join(" "));
  const lines = fc.array(line, { maxLength: 80, size: "max" });
  await fc.assert(
    fc.asyncProperty(lines, fc.constantFrom("", whole), fc.boolean(), async (text, end, hangs) => {
      const result = await probeForAudit(printing(text.join("\n") + end, hangs), options);
      const findings = "code" in result ? [result] : result.findings;
      expect(findings.length).toBeLessThan(2);
      for (const { actual, subject, evidence, fix } of findings) {
        expect([actual, subject, fix, ...evidence].join("")).not.toMatch(/\p{Cc}/u);
      }
    }),
    { seed: 5, numRuns: 300 },
  );
});

// A parser that is quadratic in a line's length would not come to an end here.
test.each([" ", "/", "1", "1.", "a"])("long runs of %j under every tag are read", async (unit) => {
  const run = unit.repeat(100_000);
  const text = tags
    .filter((it) => !["lacks", "end", "examined"].includes(it))
    .map((tag) => `${tag} ${run}!\n${tag} x ${run}!`);
  expect(await probeForAudit(printing(text.join("\n") + whole), options)).toHaveProperty("facts");
});

test("a home that was slow while every mount answers is no finding", async () => {
  const slow = "at-home /home/ann\nat-home /home/bob\nstalled home\nasked nfs4 /home\n";
  const read = (text: string): Promise<unknown> => probeForAudit(printing(text + whole), options);
  expect(await read(`${slow}answered nfs4 /home`)).toMatchObject({ findings: [] });
  expect(await read(`asked cifs /data\n${slow}`)).toMatchObject({
    findings: [{ code: "mount-hung", subject: "/home" }],
  });
});
