// promtool is taken out of Debian's package, because installing that would start a server on this machine.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { prometheusReport } from "../../audit/report/prometheus";
import { describeLab } from "../lab/jest";
import { addLayer, prepareDebian } from "../lab/layers";
import { installHostTools } from "../lab/requirements";
import { auditOf, fleetOf, hostileContent, hostileTexts } from "../unit/report/made-up";

describeLab("promtool", () => {
  let promtool: string;
  beforeAll(async () => {
    await installHostTools();
    const system = await (await prepareDebian()).system({ compiler: false, packages: "all" });
    const script =
      "cd /run; apt-get download prometheus; dpkg-deb -x prometheus_*.deb .; cp usr/bin/promtool /";
    promtool = path.join((await addLayer("promtool", system, { script }))[0], "promtool");
  });

  test("accepts a fleet's metrics, hostile text and all", async () => {
    const hostile = Object.values(hostileTexts).flatMap((it) => hostileContent(it).audit.nodes);
    const input = await prometheusReport(auditOf(...fleetOf(250).nodes, ...hostile));
    const checked = spawnSync(promtool, ["check", "metrics"], { input, encoding: "utf8" });
    expect([checked.status, checked.stdout + checked.stderr]).toEqual([0, ""]);
  });

  test("accepts the manual's alerts", () => {
    const manual = fs.readFileSync(path.join(__dirname, "../../docs/audit.md"), "utf8");
    const dir = fs.mkdtempSync(path.join(os.tmpdir(), "alerts-"));
    fs.writeFileSync(path.join(dir, "rules.yml"), /```yaml\n(groups:.*?)```/s.exec(manual)?.[1] ?? "");
    const checked = spawnSync(promtool, ["check", "rules", "rules.yml"], { cwd: dir, encoding: "utf8" });
    fs.rmSync(dir, { recursive: true });
    expect(checked.stdout + checked.stderr).toContain("SUCCESS: 3 rules found");
  });
});
