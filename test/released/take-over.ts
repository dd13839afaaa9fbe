// Today's gpunode meets a fleet that the released one provisioned.
import fs from "node:fs";
import path from "node:path";
import { versionName } from "../../recipes/generation/versions";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { outputOf } from "../lab/processes";
import { snapshot } from "../lab/snapshot";
import { nodes } from "./provision";

/** A file that is built or copied again has another inode. A manifest with apps is replaced, and keeps its time. */
const built = `cd /opt/gpunode; ls generations; stat -c '%y %n' generations/*/manifest.json
  find parts generations/*/cuda/ $(grep -L '"apps"' generations/*/manifest.json) -type f -printf '%i %T@ %p\\n' | sort -k 3`;

export function describeTakeOver(title: string, provide: (lab: Lab) => Promise<unknown>): void {
  describeLab(title, () => {
    let lab: Lab;
    let bare: string[];
    let generations: string[];
    let requests: number;
    const onEach = (script: string) =>
      Promise.all(nodes.map(async ({ name }) => outputOf(name, await lab.node(name).root(script))));
    const snapshots = () => Promise.all(nodes.map(({ name }) => snapshot(lab.node(name))));
    const asAlice = async (name: string, command: string) =>
      (await lab.node(name).ssh(command, "alice")).stdout;
    const read = (file: string) => fs.readFileSync(path.join(lab.dir, file), "utf8");

    async function gpunode(...args: string[]) {
      const { stdout, stderr } = await lab.gpunode([...args, "--json"]);
      const document = JSON.parse(stdout);
      if (!document.nodes) throw new Error(stdout + stderr);
      return document.nodes;
    }

    async function expectNoRebuild(): Promise<void> {
      expect(await onEach(built)).toEqual(generations);
      const fetched = lab.requests().slice(requests);
      expect(fetched.filter((it) => it.endsWith(".deb"))).toEqual([]);
    }

    beforeAll(async () => {
      lab = await startLab({ nodes });
      bare = await snapshots();
      await provide(lab);
      generations = await onEach(built);
      requests = lab.requests().length;
    });
    afterAll(() => lab?.stop());

    test("the audit finds nothing wrong but for users' variables, which a release may change", async () => {
      const audited = await gpunode("audit");
      expect(audited).toMatchObject([
        { runs: { cuda: "12.8.0", cudnn: "9.1.0" }, unknown: [] },
        { runs: { cuda: "12.4.1", nccl: "2.25.1", openblas: "0.3.21" }, unknown: [] },
      ]);
      const findings = audited.flatMap((it: { findings: unknown[] }) => it.findings);
      expect(findings.filter((it: { code: string }) => it.code !== "environment")).toEqual([]);
    });

    test("up takes the nodes over with no new generation, and paths in use keep working", async () => {
      const files = ["fleet.yaml", "fleet.lock"].map(read);
      const manifest = async () =>
        JSON.parse(await asAlice("node2", "cat /opt/gpunode/current/manifest.json"));
      const released = await manifest();
      expect(released.apps).toMatchObject([{ options: { build: expect.any(String) } }]);
      await onEach("mkdir -p -m 755 /var/lib/gpunode/jobs /var/lib/gpunode/files");
      const home = (await asAlice("node2", "echo $CUDA_HOME")).trim();
      expect(await gpunode("up", "--yes")).toMatchObject([{ status: "verified" }, { status: "verified" }]);
      await expectNoRebuild();
      expect(read("fleet.yaml")).toBe(files[0]);
      const apps = [{ ...released.apps[0], options: {} }];
      expect(await manifest()).toEqual({ ...released, apps, versionName: versionName(released) });
      const openFolders = "cd /var/lib/gpunode && find jobs files -prune -executable";
      expect(await asAlice("node2", `${openFolders} && echo looked`)).toBe("looked\n");
      // A pin that no node asks for any more may go, but none moves.
      expect(files[1]?.split("\n")).toEqual(expect.arrayContaining(read("fleet.lock").split("\n")));
      expect(await asAlice("node2", `${home}/bin/nvcc -V; solver`)).toMatch(/release 12\.4[^]*\nsolved\n$/);
      expect(await gpunode("audit")).toMatchObject([{ findings: [] }, { findings: [] }]);
    });

    test("rollback undoes the upgrade that the release made", async () => {
      const [undone] = await gpunode("rollback", "--limit", "node1", "--yes");
      expect(undone).toMatchObject({ name: "node1", status: "verified" });
      expect(await asAlice("node1", "nvcc -V")).toContain("release 12.4");
      await expectNoRebuild();
    });

    test("destroy removes all that the release put there", async () => {
      expect(await gpunode("destroy", "--yes")).toMatchObject([{ status: "removed" }, { status: "removed" }]);
      expect(await snapshots()).toEqual(bare);
    });
  });
}
