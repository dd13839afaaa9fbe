// The engine's download, with real curl, and an https server and a proxy of the test's own.
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { PulumiCommand } from "@pulumi/pulumi/automation";
import { SemVer } from "semver";
import { ChecksumError, unpackConda, unpackOfficial } from "../../engine/install/download";
import { mustRun } from "../lab/processes";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "gpunode-engine-"));
const inFolder = (name: string) => path.join(folder, name);
const portOf = (server: net.Server) => (server.address() as net.AddressInfo).port;
let server: https.Server;
let proxy: http.Server;
let archive: { url: string; sha256: string };
let requests: string[];
let tunnels: string[];
let scratch: string;
let root: string;

beforeAll(async () => {
  const prepare = `cd "$1" && mkdir pulumi && printf '#!/bin/sh\\necho v3.268.0\\n' >pulumi/pulumi
    printf '#!/bin/sh\\necho "$@" >>"$0.calls"\\n' >tool && chmod 755 tool pulumi/pulumi && tar -czf archive pulumi
    openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1`;
  await mustRun(["sh", "-ec", prepare, "sh", folder]);
  const [key, cert, content] = ["key", "cert", "archive"].map((it) => fs.readFileSync(inFolder(it)));
  server = https.createServer({ key, cert }, ({ url = "" }, response) => {
    requests.push(url);
    if (url === "/moved") response.end(content);
    else response.writeHead(302, { location: "/moved" }).end();
  });
  proxy = http.createServer().on("connect", ({ url = "" }, client) => {
    tunnels.push(url);
    const onward = net.connect(portOf(server), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const end of [client, onward]) end.on("error", () => end.destroy());
    client.pipe(onward).pipe(client);
  });
  await Promise.all([server, proxy].map((it) => once(it.listen(0, "127.0.0.1"), "listening")));
  archive = {
    url: `https://127.0.0.1:${portOf(server)}/pulumi.tar.gz`,
    sha256: createHash("sha256")
      .update(fs.readFileSync(inFolder("archive")))
      .digest("hex"),
  };
});

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];
  process.env.CURL_CA_BUNDLE = inFolder("cert");
  process.env.HTTPS_PROXY = `http://127.0.0.1:${portOf(proxy)}`;
  [requests, tunnels] = [[], []];
  scratch = fs.mkdtempSync(inFolder("scratch-"));
  root = path.join(scratch, "root");
});

afterAll(() => {
  for (const it of [server, proxy]) it.close();
  fs.rmSync(folder, { recursive: true });
});

test("an archive with the right checksum comes through the proxy, and gives an engine that the SDK finds", async () => {
  await unpackOfficial(archive, root, scratch);
  expect(tunnels).toEqual(requests.map(() => `127.0.0.1:${portOf(server)}`));
  expect(requests).toEqual(["/pulumi.tar.gz", "/moved"]);
  expect(String((await PulumiCommand.get({ root, version: new SemVer("3.125.0") })).version)).toBe("3.268.0");
});

test("a host in NO_PROXY is reached directly", async () => {
  process.env.NO_PROXY = "127.0.0.1";
  await unpackOfficial(archive, root, scratch);
  expect([tunnels, fs.readdirSync(path.join(root, "bin"))]).toEqual([[], ["pulumi"]]);
});

test("an archive with a wrong checksum is not unpacked", async () => {
  const wrong = "0".repeat(64);
  await expect(unpackOfficial({ ...archive, sha256: wrong }, root, scratch)).rejects.toThrow(
    `${archive.url} has the SHA-256 ${archive.sha256}, but gpunode expects ${wrong}.`,
  );
  expect(fs.existsSync(root)).toBe(false);
});

test("conda is given a package only if its checksum is right", async () => {
  const calls = () => fs.readFileSync(inFolder("tool.calls"), "utf8");
  const wrong = { ...archive, sha256: "0".repeat(64) };
  await expect(unpackConda(inFolder("tool"), wrong, root, fs.mkdtempSync(`${scratch}/`))).rejects.toThrow(
    ChecksumError,
  );
  expect(calls()).not.toContain("create");
  await unpackConda(inFolder("tool"), archive, root, scratch);
  expect(calls()).toContain(`--offline --copy --prefix ${root} ${scratch}/pulumi.tar.gz\n`);
});

test("nothing is downloaded for a conda that is not installed", async () => {
  await expect(unpackConda(inFolder("absent"), archive, root, scratch)).rejects.toMatchObject({
    code: "ENOENT",
  });
  expect(requests).toEqual([]);
});
