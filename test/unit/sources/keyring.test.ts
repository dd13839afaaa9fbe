import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import * as catalog from "../../../catalog/os";
import type { Facts } from "../../../model/facts/facts";
import type { Sources } from "../../../platform/linux/sources/sources";
import { checkNvidiaKey, repositoryRequest } from "../../../recipes/repository/resolve";
import { dearmour, fingerprints } from "../../../system/keyring";
import { describeWith } from "../../programs";

jest.mock("../../../catalog/os", () => ({
  ...jest.requireActual("../../../catalog/os"),
  nvidiaKey: jest.fn(),
}));

test("no bytes make it throw", () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 40 }), (bytes) => {
      for (const it of fingerprints(dearmour(Buffer.from(bytes)))) expect(it).toMatch(/^[0-9A-F]{40}$/);
    }),
    { seed: 4, numRuns: 2000 },
  );
  expect(fingerprints(Buffer.from("<html>Not found</html>"))).toEqual([]);
});

describeWith(["gpg"], "keys that gpg made", () => {
  let home: string;
  let made: string[];
  const gpg = (...args: string[]) =>
    execFileSync("gpg", ["--homedir", home, "--batch", "--quiet", "--passphrase", "", ...args], {
      stdio: "pipe",
    });

  beforeAll(() => {
    home = fs.mkdtempSync(path.join(os.tmpdir(), "gpg-"));
    for (const kind of ["rsa2048", "future-default"])
      gpg("--quick-generate-key", `${kind}@gpunode.invalid`, kind);
    made = [...String(gpg("--with-colons", "--list-keys")).matchAll(/^pub:.*\nfpr:+(\w+)/gm)].map(
      (it) => it[1],
    );
    jest.mocked(catalog.nvidiaKey).mockReturnValue({ id: "known", fingerprint: made[0] });
  });
  afterAll(() => {
    execFileSync("gpgconf", ["--homedir", home, "--kill", "gpg-agent"]);
    fs.rmSync(home, { recursive: true, force: true });
  });

  test("the fingerprints are gpg's, without those of subkeys", () => {
    expect(made).toHaveLength(2);
    expect(fingerprints(gpg("--export"))).toEqual(made);
  });

  test("armour comes off, with headers, CRLF and several blocks", () => {
    const text = made.map((it) => gpg("--armor", "--comment", "a key", "--export", it)).join("\n");
    expect(dearmour(Buffer.from(text.replaceAll("\n", "\r\n")))).toEqual(gpg("--export"));
  });

  test("a keyring that was cut short has none", () => {
    expect(fingerprints(gpg("--export").subarray(0, -1))).toEqual([]);
  });

  test("NVIDIA's key must be the known one", () => {
    checkNvidiaKey(gpg("--export", made[0]), "debian12");
    expect(() => checkNvidiaKey(gpg("--export", made[1]), "debian12")).toThrow(`Its key is ${made[1]}, but`);
  });

  test("a key served beside the index brings no other key along", async () => {
    const pin = async (key: Buffer) => {
      const sources = {
        readRepositoryPackage: async () => ({ url: "http://mirror.invalid", keys: [] }),
        readKey: async () => key,
      };
      const facts = { os: "ubuntu14.04", machine: "x86_64" } as Facts;
      return (
        await repositoryRequest(
          { kind: "package", location: "file:///a.deb" },
          facts,
          sources as unknown as Sources,
        )
      ).pin();
    };
    expect((await pin(gpg("--export", made[0]))).key).toBe(gpg("--export", made[0]).toString("base64"));
    await expect(pin(gpg("--export"))).rejects.toThrow(made[1]);
  });
});
