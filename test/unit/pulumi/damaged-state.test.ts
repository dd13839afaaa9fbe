import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { localDeployment, stateFile, stateLocation } from "../../../engine/state/backend";
import { readState } from "../../../engine/state/read";
import { repairStateFile } from "../../../engine/state/repair";

const latest = { resources: [{ urn: "urn:pulumi:fleet::gpunode::a::b", type: "a" }] };
const sound = JSON.stringify({ version: 3, checkpoint: { stack: "organization/gpunode/fleet", latest } });
const salt = "encryptionsalt: v1:WE4yvGNyErw=:v1:nzc2D/gk53rbe6nu:X5KdCIkcsDokxCniINcw4NnUY3FDTQ==\n";
let dir: string;
let file: string;
const options = () => ({ fleet: { file: path.join(dir, "fleet.yaml") } });
const mend = () => repairStateFile(stateLocation(options()), dir);

beforeEach(() => {
  delete process.env.PULUMI_BACKEND_URL;
  dir = fs.mkdtempSync(path.join(os.tmpdir(), "gpunode-damaged-"));
  file = stateFile(dir, "fleet");
  fs.mkdirSync(path.dirname(file), { recursive: true });
});
afterEach(() => fs.rmSync(dir, { recursive: true }));

test("a state that is cut anywhere, or garbage, gives way to its backup and is kept, as the plan foresaw", async () => {
  const damaged = fc.oneof(
    fc.nat(sound.length - 1).map((it) => sound.slice(0, it)),
    fc.string(),
    fc.json(),
    fc.constant('{"checkpoint":{"latest":{"resources":[null]}}}'),
  );
  const property = fc.asyncProperty(damaged, async (text) => {
    const aside = path.join(dir, ".pulumi/damaged");
    fs.rmSync(aside, { recursive: true, force: true });
    fs.writeFileSync(file, text);
    fs.writeFileSync(`${file}.bak`, sound);
    expect(await readState(options())).toEqual(latest);
    expect(mend()).toEqual([expect.stringContaining(`${file} was damaged`)]);
    expect(localDeployment(stateLocation(options()))).toEqual(latest);
    expect(fs.readdirSync(aside).map((it) => fs.readFileSync(path.join(aside, it), "utf8"))).toEqual([text]);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test.each([
  salt,
  "",
  "config:\n  gpunode:fleet: lab.yaml\n",
  "secretsprovider: awskms://k\nencryptedkey: abc\n",
])("sound files are left alone, with the settings %j", (settings) => {
  fs.writeFileSync(file, sound);
  fs.writeFileSync(path.join(dir, ".pulumi/meta.yaml"), "version: 1\n");
  fs.writeFileSync(path.join(dir, "Pulumi.fleet.yaml"), settings);
  expect(mend()).toEqual([]);
});

test.each([salt.slice(0, 10), salt.slice(0, -4), `<<<<<<< HEAD\n${salt}=======\n${salt}>>>>>>> main\n`])(
  "the settings %j are set aside for a local state, and only named for a shared one",
  (settings) => {
    fs.writeFileSync(path.join(dir, "Pulumi.fleet.yaml"), settings);
    expect(() => repairStateFile({ url: "s3://ours", stack: "fleet" }, dir)).toThrow(
      /Pulumi.fleet.yaml {2}It is damaged/,
    );
    expect(mend()).toEqual([expect.stringContaining("Pulumi.fleet.yaml was damaged")]);
  },
);

test("a damaged Pulumi.yaml does not send a team's run to a private state", () => {
  fs.writeFileSync(path.join(dir, "Pulumi.yaml"), "name: gpunode\nbackend: { url: s3://ou");
  expect(() => stateLocation(options())).toThrow("Pulumi.yaml  It is not valid YAML");
  expect(stateLocation({ ...options(), backend: "s3://ours" }).url).toBe("s3://ours");
});
