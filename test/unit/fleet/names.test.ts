import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { foldedNames } from "../../../audit/report/names";
import { adHocFleetText } from "../../../cli/fleet/new";
import { resourceName } from "../../../components/resource-inputs";
import { FleetEditor } from "../../../fleet/edit";
import { fleetText } from "../../../fleet/edit/write";
import { namedHosts } from "../../../fleet/host-argument";
import { readInventory } from "../../../fleet/inventory";
import { limitMatcher } from "../../../fleet/limit";
import { parseFleet } from "../../../fleet/load";
import { readLock, writeLock } from "../../../fleet/lock/file";
import { nodeFromInput } from "../../../fleet/node-input";
import { nodeNameFor, whyNotHost, whyNotNodeName, whyNotUser } from "../../../input/names";
import { howToAccept } from "../../../model/facts/known-gpus";
import { nameInUrn, typeInUrn } from "../../../provider/properties";
import { shellWord } from "../../../system/shell-word";
import { testWith } from "../../programs";

const dir = fs.mkdtempSync(path.join(os.tmpdir(), "names-"));
afterAll(() => fs.rmSync(dir, { recursive: true }));

const pieces = fc.constantFrom(..."!#%*+-./:=?^_~aZ07é节", "null", "true", "__proto__", "constructor", "::");
const hosts = fc
  .array(pieces, { minLength: 1, maxLength: 6 })
  .map((it) => it.join(""))
  .filter((it) => !/^-|:\d*$/.test(it));
const names = hosts.map(nodeNameFor);
const runs = { seed: 13, numRuns: 400 };

const within = (limit: string, all: string[]) =>
  all.filter(
    limitMatcher(
      limit,
      all.map((it) => nodeFromInput(it, {}, "/")),
    ),
  );

testWith(["ssh"], "takes the hosts and users that ssh takes, and no others", () => {
  const sshTakes = (user: string, host: string) =>
    spawnSync("ssh", ["-G", "-F", "/dev/null", "-l", user, "--", host]).status === 0;
  const marks = [..." !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~é"];
  // Releases of OpenSSH differ on a comma in a host, and on `$` and a backslash in a user.
  const [hostMarks, userMarks] = [/[^,@[\]]/, /[^$\\]/].map((kept) => marks.filter((it) => kept.test(it)));
  expect(hostMarks.filter((it) => !whyNotHost(`a${it}b`))).toEqual(
    hostMarks.filter((it) => sshTakes("u", `a${it}b`)),
  );
  expect(userMarks.filter((it) => !whyNotUser(`a${it}b`))).toEqual(
    userMarks.filter((it) => sshTakes(`a${it}b`, "h")),
  );
});

test.each(["alice@EXAMPLE.ORG", "DOMAIN\\alice", "DOMAIN+alice", "Ann Lee", "host$", "zoë"])(
  "%s can log in",
  (user) => {
    const { text } = adHocFleetText(`${user}@gate+login+node:2222`, {});
    expect(parseFleet(text, "fleet.yaml").nodes).toMatchObject([
      { name: "gate+login+node", address: { host: "gate+login+node", user, port: 2222 } },
    ]);
  },
);

test.each([
  ["-oProxyCommand=x", "would take it for an option"],
  ["ann@-x", "would take it for an option"],
  ["-l@a", "not a user name. It starts with `-`"],
  ["a -o@a", "It holds ` -`, which ssh refuses"],
  ["ann\\@a", "ends with a backslash"],
  ["@a", "not a user name. It is empty"],
  ["a$b", "It holds `$`, which ssh refuses"],
  ["a,b", "It holds `,`, which ssh refuses"],
  ["a b", "It holds a space"],
  ["a\u200Bb", "cannot be shown"],
  ["./hosts", "the path of a file"],
  ["a".repeat(254), "longer than 253"],
])("refuses the argument %j", (argument, expected) => {
  expect(() => namedHosts([argument])).toThrow(expected);
});

test.each([
  ["gpu*", "wildcard"],
  ["vm::x", "Pulumi"],
  ["gate/node", "Pulumi"],
  ["__a", "Pulumi"],
  ["fe80::1", "IPv6"],
])("%s is a host, and cannot be a node's name", (host, expected) => {
  expect(() => parseFleet(`nodes:\n  "${host}":\n`, "fleet.yaml")).toThrow(
    new RegExp(`^fleet.yaml:2 .*${expected}`),
  );
  expect(nodeFromInput("a", { host }, "/").address.host).toBe(host);
});

test("an alias reaches ssh as it was typed, from an argument, a fleet file or an inventory", async () => {
  const file = path.join(dir, "hosts");
  await fc.assert(
    fc.asyncProperty(hosts, async (host) => {
      const { name, text } = adHocFleetText(`ann@${host}`, {});
      expect(whyNotNodeName(name)).toBeUndefined();
      expect(name === host).toBe(whyNotNodeName(host) === undefined);
      expect(parseFleet(text, "fleet.yaml").nodes).toMatchObject([{ name, address: { host } }]);
      for (const inventory of [`a ansible_host="${host}"\n`, JSON.stringify([`ann@${host}`])]) {
        fs.writeFileSync(file, inventory);
        expect((await readInventory(file, {})).nodes).toMatchObject([{ address: { host } }]);
      }
    }),
    runs,
  );
});

test("a name stays text in --limit, the lock, an edited fleet file, Pulumi's names and a report", () => {
  const lockFile = path.join(dir, "fleet.lock");
  fc.assert(
    fc.property(fc.uniqueArray(names, { minLength: 2, maxLength: 4 }), (all) => {
      const [name] = all;
      expect(within(name, all)).toEqual([name]);
      expect(within(`${name}*`, all)).toEqual(all.filter((it) => it.startsWith(name)));
      expect(within(`*${name}*`, all)).toEqual(all.filter((it) => it.includes(name)));

      const moves = Object.fromEntries(all.map((it) => [it, { to: "g" }]));
      writeLock(lockFile, { format: 2, targets: {}, moves });
      expect(Object.keys(readLock(lockFile).moves ?? {}).sort()).toEqual(all.toSorted());

      const editor = new FleetEditor(fleetText({ [`${name}x[1-3]`]: {} }), "fleet.yaml");
      const { nodes } = editor.edit(new Map([[`${name}x2`, { cuda: "12.8" }]])).fleet;
      expect(nodes.filter((it) => it.places.cuda).map((it) => it.name)).toEqual([`${name}x2`]);
      expect(foldedNames(nodes.map((it) => it.name))).toBe(`${name}x[1-3]`);

      for (const resource of [name, resourceName("fleet", name)]) {
        const urn = `urn:pulumi:s::p::a:b:Parent$a:b:Child::${resource}`;
        expect([typeInUrn(urn), nameInUrn(urn)]).toEqual(["a:b:Child", resource]);
      }
    }),
    runs,
  );
});

test("--limit finds a node by the host that its name was made from", () => {
  expect(within("gate/a,::1", ["gate%2Fa", "gate", "ip6---1"])).toEqual(["gate%2Fa", "ip6---1"]);
});

test("a shell passes on the name in a suggested command as it is", () => {
  const all = ["~", "#a", "a=~", ...fc.sample(names, runs)];
  const { stdout } = spawnSync("sh", ["-c", `printf '%s\\n' ${all.map(shellWord).join(" ")}`], {
    encoding: "utf8",
  });
  expect(stdout.split("\n").slice(0, -1)).toEqual(all);
  expect(howToAccept({ busId: "1" }, "#a")).toContain("--limit '#a' ");
  expect(howToAccept({ busId: "1" }, "gate+a")).toContain("--limit gate+a ");
});

test.each([
  ["gate+*", ["gate+a", "gate+b.c"]],
  ["*c", ["gate+b.c", ".c"]],
  ["gate?a", ["gate+a", "gateea"]],
  ["g*t*+*", ["gate+a", "gate+b.c"]],
])("--limit %s has no wildcard but * and ?", (limit, expected) => {
  expect(within(limit, ["gate+a", "gateea", "gate+b.c", ".c"])).toEqual(expected);
});
