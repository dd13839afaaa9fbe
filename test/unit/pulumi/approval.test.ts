import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { hasEmptyPassphrase } from "../../../components/state-passphrase";
import { Approvals, approve } from "../../../provider/approval";
import { fingerprint, stagedType } from "../../../provider/properties";
import { recorded } from "../../released/recorded";

const urnOf = (name: string, type = stagedType) => `urn:pulumi:fleet::gpunode::parent$${type}::${name}`;
const inputs = { target: { host: "gpu01" }, reboot: false };
const dir = fs.mkdtempSync(path.join(os.tmpdir(), "gpunode-approval-"));
afterAll(() => fs.rmSync(dir, { recursive: true }));

/** Whether the provider would act, after the engine's Check of `sent`. */
async function acts(sent: object, urn = urnOf("a"), approvals = new Approvals()): Promise<boolean> {
  const checked = await approvals.check(urn, sent, async (it) => ({ inputs: it }));
  expect(checked.inputs).not.toHaveProperty("__approval");
  try {
    approvals.use(urn, checked.inputs);
    return true;
  } catch {
    return false;
  }
}

test("an approval holds for its own resource and inputs, and once", async () => {
  const __approval = approve(stagedType, "a", inputs);
  expect(await acts(inputs)).toBe(false);
  expect(await acts({ ...inputs, __approval }, urnOf("b"))).toBe(false);
  expect(await acts({ ...inputs, __approval }, urnOf("a", "gpunode:index:CurrentGeneration"))).toBe(false);
  expect(await acts({ ...inputs, reboot: true, __approval })).toBe(false);
  expect(await acts({ ...inputs, __approval: { ...__approval, nonce: "other" } })).toBe(false);
  const approvals = new Approvals();
  expect(await acts({ ...inputs, __approval }, urnOf("a"), approvals)).toBe(true);
  expect(await acts({ ...inputs, __approval }, urnOf("a"), approvals)).toBe(false);
});

test("an approval of any other shape is none", async () => {
  const property = fc.asyncProperty(
    fc.jsonValue(),
    async (__approval) => !(await acts({ ...inputs, __approval })),
  );
  await fc.assert(property, { seed: 1 });
});

test("a key that others can read, or that a link leads to, approves nothing", async () => {
  const sent = { ...inputs, __approval: approve(stagedType, "a", inputs) };
  const key = path.join(sent.__approval.folder, "gpunode-approval.key");
  fs.chmodSync(key, 0o644);
  expect(await acts(sent)).toBe(false);
  fs.chmodSync(key, 0o600);
  fs.renameSync(key, `${key}.real`);
  fs.symlinkSync(`${key}.real`, key);
  expect(await acts(sent)).toBe(false);
  fs.renameSync(`${key}.real`, key);
  expect(await acts(sent)).toBe(true);
});

test("a fingerprint ignores the order of keys and secrecy, and nothing else", () => {
  const values = fc.dictionary(
    fc.string({ unit: fc.constantFrom("a", "b") }),
    fc.oneof(fc.string(), fc.integer()),
  );
  const secret = (value: object) => ({
    "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
    value,
  });
  const sorted = (it: object) => JSON.stringify(Object.entries(it).sort());
  const property = fc.property(values, values, (a, b) => {
    expect(fingerprint([secret(Object.fromEntries(Object.entries(a).reverse()))])).toBe(fingerprint([a]));
    expect(fingerprint(a) === fingerprint(b)).toBe(sorted(a) === sorted(b));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ["state.json", true],
  ["state-with-commands.json", false],
])("with no passphrase in the environment, that of %s is found to be empty: %s", (state, isEmpty) => {
  delete process.env.PULUMI_CONFIG_PASSPHRASE;
  const salt = /"salt": "(.*)"/.exec(fs.readFileSync(recorded(state), "utf8"))?.[1];
  fs.writeFileSync(path.join(dir, "Pulumi.lab.yaml"), `encryptionsalt: ${salt}\n`);
  expect(hasEmptyPassphrase("Pulumi.lab.yaml", path.join(dir, "src"))).toBe(isEmpty);
});
