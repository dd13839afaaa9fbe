// Whatever the released gpunode stored opens whole, and names the same generations.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import YAML from "yaml";
import { readSavedAudit, readSavedBench } from "../../audit/report/saved";
import { localDeployment, stateLocation } from "../../engine/state/backend";
import { loadFleet } from "../../fleet/load";
import { readLock, writeLock } from "../../fleet/lock/file";
import type { Facts } from "../../model/facts/facts";
import { notedEvents, parseEvents } from "../../node/history/events";
import {
  currentType,
  nameInUrn,
  stackOf,
  stackProperties,
  stagedType,
  stateFormat,
} from "../../provider/properties";
import { manifestForChoices, manifestToAudit, manifestToVerify } from "../../recipes/generation/manifest";
import { generationId } from "../../recipes/stack";
import { pinsOf } from "../../recipes/stored-pins";
import { filesOf, recorded } from "../released/recorded";

const text = (file: string) => fs.readFileSync(recorded(file), "utf8");
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "released-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

test("the fleet file gives each node its settings", () => {
  expect(loadFleet(recorded("fleet.yaml")).nodes).toMatchObject([
    { name: "node1", address: { user: "admin" }, settings: { keep: 3 } },
    { name: "node2", group: "speech", settings: { libraryPath: false, apps: [{ name: "solver" }] } },
  ]);
});

test.each([
  ["format-1.lock", 1],
  ["fleet.lock", 2],
])("%s is read whole, and written again as it was, in format 2", (file, format) => {
  const lock = readLock(recorded(file));
  expect(lock).toEqual({ ...YAML.parse(text(file)), format });
  writeLock(path.join(folder, file), lock);
  expect(fs.readFileSync(path.join(folder, file), "utf8")).toBe(text(file).replace("format: 1", "format: 2"));
});

test("the Pulumi state has each node's stack, which gives the id that it had", () => {
  fs.cpSync(recorded("state.json"), path.join(folder, ".pulumi/stacks/gpunode/fleet.json"));
  const place = stateLocation({ fleet: { file: path.join(folder, "fleet.yaml") } });
  const resources = localDeployment(place).resources.filter((it) =>
    [stagedType, currentType].includes(it.type),
  );
  expect(resources.map((it) => nameInUrn(it.urn)).sort()).toEqual(
    ["node1", "node1", "node2", "node2"].map((it) => `fleet-${it}`),
  );
  for (const { outputs } of resources) {
    const { generation, cuda, cudnn, gencode } = outputs;
    expect(outputs.format).toBe(stateFormat);
    expect(stackProperties(stackOf(outputs))).toMatchObject({ generation, cuda, cudnn, gencode });
  }
});

describe.each([
  ["node1", 2],
  ["node2", 1],
])("%s", (node, count) => {
  const files = filesOf(node);
  const manifests = Object.entries(files)
    .filter(([file]) => /generations\/[^/]+\/manifest\.json$/.test(file))
    .map(([file, content]) => [path.basename(path.dirname(file)), JSON.parse(content)]);

  test("each manifest gives its generation's id, and every reader takes it", () => {
    expect(manifests).toHaveLength(count);
    for (const [id, manifest] of manifests) {
      const { format, id: named, ...content } = manifest;
      expect([format, named, generationId(content)]).toEqual([1, id, id]);
      for (const reader of [manifestToAudit, manifestForChoices, manifestToVerify]) reader.parse(manifest);
      const { cuda, cudnn, nccl, openblas } = manifest;
      const facts = { generations: { [id]: { manifest } } } as Facts;
      expect(pinsOf(facts, id)).toEqual({ cuda, cudnn, nccl, openblas, apps: expect.any(Array) });
      expect(pinsOf(facts, id).apps).toHaveLength(manifest.apps?.length ?? 0);
    }
  });

  test("the history and its note lose no event and no field", () => {
    const lines = files["/var/lib/gpunode/history.jsonl"].trim().split("\n");
    const { events, newer } = parseEvents(lines);
    expect([events.length, newer]).toEqual([2 * count, 0]);
    for (const line of lines) {
      const part = JSON.parse(line);
      expect({ format: 1, ...events.find(({ id }) => id === part.id) }).toMatchObject(part);
    }
    const noted = notedEvents({ notes: { history: files["/var/lib/gpunode/notes/history"] } } as Facts);
    expect(noted.map(({ id }) => id)).toEqual(
      events.filter((it) => it.phase === "switch").map(({ id }) => id),
    );
  });
});

test("the saved audit is read whole", () => {
  const audit = readSavedAudit(recorded("audit.json"));
  expect(audit).toEqual(JSON.parse(text("audit.json")));
  expect(audit.nodes.flatMap((it) => it.findings)).not.toEqual([]);
});

test("the saved bench is read with all that a report shows", () => {
  const shown = JSON.parse(text("bench.json"), (key, value) =>
    ["cuda", "sgemmSide", "underLoad"].includes(key) ? undefined : value,
  );
  expect(readSavedBench(recorded("bench.json"))).toMatchObject(shown);
});
