// The other kinds of source, with Debian's own signed index, through plain `pulumi up`.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { writeProject } from "../../engine/project";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { cutRoute } from "../lab/no-route";
import { pulumiEnvironment, startPulumi } from "../pulumi";

describeLab("a mirror of a runfile, an archive and a local installer", () => {
  let lab: Lab;
  const names = ["runfile", "installer"];
  const urlOf = (file: string) => file.replace(lab.repository.dir, lab.repository.url);
  const sumOf = (file: string) => createHash("sha256").update(fs.readFileSync(file)).digest("hex");

  beforeAll(async () => {
    lab = await startLab({ debian: "all", nodes: names.map((name) => ({ name })) });
    for (const name of names) await cutRoute(lab, name);
  });
  afterAll(() => lab?.stop());

  test("plain pulumi up provisions both nodes from it", async () => {
    const { repository } = lab;
    const [runfile, archive] = [await repository.runfile(), await repository.cudnnArchive("9.1.0.70")];
    const installer = await repository.localInstallerDeb("debian12");
    lab.writeFleet({
      mirror: "./mirror",
      defaults: { driver: "keep", cudnn: "none", openblas: "none" },
      nodes: {
        runfile: {
          cuda: { version: "11.8.0", runfile: urlOf(runfile), sha256: sumOf(runfile) },
          openblas: "distribution",
        },
        installer: {
          repository: { package: urlOf(installer) },
          cuda: "12.4",
          cudnn: { version: "9.1.0.70", archive: urlOf(archive), sha256: sumOf(archive) },
        },
      },
    });
    const mirrored = await lab.gpunode(["mirror"]);
    expect([mirrored.code, mirrored.stderr]).toEqual([
      0,
      expect.stringContaining("bookworm/main/binary-amd64/Packages.xz"),
    ]);
    expect(await lab.gpunode(["mirror", "alone", "--no-nodes"])).toMatchObject({ code: 0 });
    const alone = fs.readFileSync(path.join(lab.dir, "alone/SHA256SUMS"), "utf8");
    for (const file of [runfile, archive, installer]) expect(alone).toContain(sumOf(file));

    const requests = lab.requests().length;
    writeProject(lab.dir);
    for (const args of [
      ["stack", "init", "fleet"],
      ["up", "--yes", "--skip-preview"],
    ]) {
      const { code, output } = await startPulumi(args, lab.dir, pulumiEnvironment(lab.env)).ended;
      expect(code === 0 ? "" : output).toBe("");
    }
    expect((await lab.node("runfile").ssh("nvcc -V", "alice")).stdout).toContain("11.8");
    expect((await lab.node("installer").ssh("nvcc -V", "alice")).stdout).toContain("12.4");
    expect(lab.requests().slice(requests)).toEqual([]);
  }, 600_000);
});
