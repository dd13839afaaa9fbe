// The controller's downloads, with real curl and a server of the test's own.
import { createHash } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { openFolder } from "../../mirror/folder";
import { Gatherer } from "../../mirror/gatherer";

const sha256 = createHash("sha256").update("0123456789").digest("hex");
let folder: string;
let url: string;
let answer: http.RequestListener;
const server = http.createServer((request, response) => answer(request, response));
const gatherer = () => new Gatherer(folder, { refresh: false, progress: () => undefined });
const served = async (wanted: { url: string; sha256?: string }) => {
  const found = await openFolder(folder).find(wanted);
  return found.file === undefined ? found.reason : fs.readFileSync(found.file, "utf8");
};

beforeAll(async () => {
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
});
afterAll(() => void server.close());
beforeEach(() => void (folder = fs.mkdtempSync(path.join(os.tmpdir(), "mirror-"))));
afterEach(() => fs.rmSync(folder, { recursive: true }));

test.each([
  ["goes on from there", 206, "56789"],
  ["starts again where the server has no ranges", 200, "0123456789"],
])("a download that was cut off %s", async (_, status, rest) => {
  const wanted = { url: `${url}/a.run`, sha256 };
  answer = (_request, response) =>
    response.writeHead(200, { "Content-Length": 10 }).write("01234", () => response.destroy());
  expect(await gatherer().find(wanted)).toMatchObject({ flaw: "failed" });
  const ranges: unknown[] = [];
  answer = ({ headers }, response) => {
    ranges.push(headers.range);
    response.writeHead(status, status === 206 ? { "Content-Range": "bytes 5-9/10" } : {}).end(rest);
  };
  await gatherer().find(wanted);
  expect([ranges[0], await served(wanted)]).toEqual(["bytes=5-", "0123456789"]);
});

test("a file that is not the pinned one is not kept", async () => {
  answer = (_request, response) => response.end("other");
  const wanted = { url: `${url}/a.run`, sha256 };
  expect(await gatherer().find(wanted)).toMatchObject({
    reason: expect.stringContaining(`but ${sha256} is pinned`),
  });
  expect(await served(wanted)).toContain("is not in the mirror");
});

test("a new index takes the old one's place only when the run ends well", async () => {
  const wanted = { url: `${url}/InRelease` };
  answer = (_request, response) => response.end("old");
  await gatherer().find(wanted);
  answer = (_request, response) => response.end("new");
  const second = gatherer();
  await second.find(wanted);
  expect(await served(wanted)).toBe("old");
  await second.commit();
  expect(await served(wanted)).toBe("new");
});

test("nothing is fetched from a host that nothing names", async () => {
  answer = jest.fn();
  expect(await gatherer().find({ url: `${url}/a` }, { namedBy: "nothing", isLocal: false })).toMatchObject({
    flaw: "failed",
  });
  expect(answer).not.toHaveBeenCalled();
});

test("the controller's proxy is used", async () => {
  answer = (request, response) => response.end(`asked for ${request.url}`);
  const before = process.env;
  process.env = { PATH: before.PATH, HTTP_PROXY: url };
  await gatherer().find({ url: `${url}/a` });
  process.env = before;
  expect(await served({ url: `${url}/a` })).toBe(`asked for ${url}/a`);
});
