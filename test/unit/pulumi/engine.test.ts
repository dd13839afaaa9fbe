import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { PulumiCommand } from "@pulumi/pulumi/automation/cmd";
import { lte, SemVer } from "semver";
import { ChecksumError, unpackConda, unpackOfficial } from "../../../engine/install/download";
import { findEngine, newestSafeOnLoopback } from "../../../engine/install/find-engine";
import releases from "../../../engine/install/releases.json";
import { ControllerError } from "../../../system/controller-error";

// Child processes get the real environment, not the copy that jest gives a test, so PATH is played here.
jest.mock("@pulumi/pulumi/automation/cmd", () => ({ PulumiCommand: { get: jest.fn() } }));
// test/quick/engine-download.test.ts runs the real downloads.
jest.mock("../../../engine/install/download", () => ({
  ...jest.requireActual("../../../engine/install/download"),
  unpackOfficial: jest.fn(),
  unpackConda: jest.fn(),
}));

let cache: string;
let onPath: string[];
const find = async () => (await findEngine({ say: () => {} })).command;
const runOn = (platform: string, arch: string) =>
  Object.defineProperties(process, { platform: { value: platform }, arch: { value: arch } });
const put = (root: string, source: string) => {
  fs.mkdirSync(root, { recursive: true });
  fs.writeFileSync(path.join(root, "source"), source);
};

beforeEach(() => {
  jest.resetAllMocks();
  onPath = [];
  runOn("linux", "x64");
  cache = process.env.XDG_CACHE_HOME = fs.mkdtempSync(path.join(os.tmpdir(), "gpunode-engine-"));
  jest.mocked(PulumiCommand.get).mockImplementation(async ({ root } = {}) => {
    if (!root && !onPath.includes("pulumi")) throw new Error("not found");
    return { command: root ? fs.readFileSync(path.join(root, "source"), "utf8") : "PATH" } as PulumiCommand;
  });
  jest.mocked(unpackOfficial).mockRejectedValue(new Error("fetch failed"));
  jest.mocked(unpackConda).mockImplementation(async (tool, _, root) => {
    if (!onPath.includes(tool)) throw Object.assign(new Error(), { code: "ENOENT" });
    put(root, tool);
  });
});
afterEach(() => fs.rmSync(cache, { recursive: true }));

test("prefers PATH, then the cache, and then installs nothing", async () => {
  put(path.join(cache, "gpunode/pulumi"), "cache");
  expect(await find()).toBe("cache");
  onPath = ["pulumi"];
  expect(await find()).toBe("PATH");
  expect(unpackOfficial).not.toHaveBeenCalled();
});

test.each([
  ["3.246.0", true, "PATH"],
  ["3.248.0", true, "cache"],
  ["3.248.0", false, "PATH"],
])("with %s on PATH and its ports exposed %s, takes the one from %s", async (version, isExposed, command) => {
  jest.mocked(PulumiCommand.get).mockImplementation(async ({ root } = {}) => {
    const found = root ? { command: "cache", version: "3.225.1" } : { command: "PATH", version };
    return { ...found, version: new SemVer(found.version) } as PulumiCommand;
  });
  expect((await findEngine({ isExposed })).command).toBe(command);
});

test("prefers Pulumi's own download to conda-forge", async () => {
  onPath = ["micromamba"];
  jest.mocked(unpackOfficial).mockImplementation(async (_, root) => put(root, "download"));
  expect(await find()).toBe("download");
});

test.each(["micromamba", "conda"])("falls back to %s, over a broken cache", async (tool) => {
  onPath = [tool];
  fs.mkdirSync(path.join(cache, "gpunode/pulumi/half"), { recursive: true });
  expect(await find()).toBe(tool);
  expect(fs.readdirSync(path.join(cache, "gpunode"))).toEqual(["pulumi"]);
});

test("says why each source failed, and how to install an engine", async () => {
  await expect(find()).rejects.toThrow(ControllerError);
  await expect(find()).rejects.toThrow(/fetch failed\n {2}micromamba: not on PATH[^]*put `pulumi` on PATH/);
});

test.each(Object.entries(releases.official.archives))(
  "%s gets its own archive, from either server",
  async (name, { version, sha256 }) => {
    runOn(...(name.split("-") as [string, string]));
    await expect(find()).rejects.toThrow(ControllerError);
    expect(lte(version, newestSafeOnLoopback)).toBe(true);
    const file = `pulumi-v${version}-${name}.tar.gz`;
    expect(jest.mocked(unpackOfficial).mock.calls.map(([archive]) => archive)).toEqual([
      { url: `https://get.pulumi.com/releases/sdk/${file}`, sha256 },
      { url: `https://github.com/pulumi/pulumi/releases/download/v${version}/${file}`, sha256 },
    ]);
    expect(sha256).toMatch(/^[0-9a-f]{64}$/);
  },
);

test("downloads nothing for a platform with no checksum", async () => {
  runOn("linux", "ppc64");
  onPath = ["micromamba"];
  await expect(find()).rejects.toThrow(/no Pulumi download for linux-ppc64[^]*put `pulumi` on PATH/);
  expect(unpackOfficial).not.toHaveBeenCalled();
});

test("tells of a wrong checksum although the next source works", async () => {
  onPath = ["micromamba"];
  jest.mocked(unpackOfficial).mockRejectedValueOnce(new ChecksumError("It has another checksum."));
  const said: string[] = [];
  expect((await findEngine({ say: (line) => said.push(line) })).command).toBe("micromamba");
  expect(said).toEqual([expect.stringContaining("Installing"), "It has another checksum."]);
});
