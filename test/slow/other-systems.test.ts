// What an audit reads from servers that are not Debian with NVIDIA's packages.
import { type AuditProbeResult, probeForAudit } from "../../audit/probe";
import { probe } from "../../node/probe";
import type { Connection } from "../../ssh/connection";
import { Pool } from "../../ssh/pool";
import { type Lab, startLab } from "../lab";
import { canHangMounts, hangMount } from "../lab/hung-mount";
import { describeLab } from "../lab/jest";

const libcuda = "/usr/lib64/libcuda.so.570.124.06";

/** Arguments: a name, a version, and a file of the node's for the package to hold. */
const installRpm = `set -e; cd /tmp
printf '%s\\n' "Name: $1" "Version: $2" "Release: 1.el9" "Epoch: 3" "Summary: -" "License: none" "AutoReqProv: no" \\
  "%define __os_install_post %{nil}" "%define _build_id_links none" %description %install "cp --parents $3 %{buildroot}" %files "$3" >it.spec
rpmbuild -bb --quiet it.spec && rpm --dbpath /var/lib/rpm -i --nodeps /root/rpmbuild/RPMS/*/"$1"-*.rpm`;

describeLab("an audit's reading of", () => {
  const pool = new Pool();
  let lab: Lab;
  const as = (name: string, user: string): Connection => pool.get({ ...lab.node(name).target, user });

  async function asRoot(name: string, script: string, ...args: string[]): Promise<string> {
    const result = await lab.node(name).root(script, args);
    expect(result).toMatchObject({ code: 0 });
    return result.stdout;
  }

  async function read(name: string, user = "alice"): Promise<AuditProbeResult["facts"]> {
    const result = await probeForAudit(as(name, user), { toolkitPaths: [], timeoutMs: 60_000 });
    if ("code" in result) throw new Error(JSON.stringify(result));
    return result.facts;
  }

  beforeAll(async () => {
    lab = await startLab({ debian: "all", nodes: [{ name: "rpm" }, { name: "sparse" }] });
    await asRoot(
      "rpm",
      `set -e; apt-get install -y --no-install-recommends rpm
      mkdir -p /usr/lib64 /root/.ssh; cp /home/alice/.ssh/authorized_keys /root/.ssh
      mv /usr/lib/*-linux-gnu/libcuda.so* /usr/lib64; echo /usr/lib64 >/etc/ld.so.conf.d/lib64.conf; ldconfig
      rm -r /usr/bin/apt-get /usr/bin/dpkg /usr/bin/dpkg-query /var/lib/dpkg /etc/apt
      printf 'ID="rocky"\\nVERSION_ID="9.4"\\n' >/etc/os-release`,
    );
    await asRoot("rpm", installRpm, "libnccl", "2.21.5", "/etc/hostname");
    await asRoot("rpm", installRpm, "unrelated", "1", "/etc/shells");
  });
  afterAll(async () => {
    pool.close();
    await lab?.stop();
  });

  test("an rpm system tells a runfile's driver from a package's", async () => {
    const facts = await read("rpm");
    expect(facts).toMatchObject({ os: "rocky9.4", installer: undefined, packageManager: "rpm" });
    expect(facts.packages).toEqual({ libnccl: "2.21.5-1.el9" });
    expect(facts.driver).toMatchObject({ library: "570.124.06", unpackaged: libcuda });

    await asRoot("rpm", installRpm, "nvidia-driver-cuda-libs", "570.124.06", libcuda);
    expect(await read("rpm")).toMatchObject({
      packages: { "nvidia-driver-cuda-libs": "570.124.06-1.el9" },
      driver: { unpackaged: undefined },
    });
    const forUp = await probe(as("rpm", "alice"));
    expect([forUp.installer, forUp.packages]).toEqual([undefined, {}]);
  });

  test("an rpm system writes nothing, even as root, whose own query does", async () => {
    const listing = "find /var/lib/rpm /root /home /tmp /var/tmp -printf '%p %s %C@\\n'";
    await as("rpm", "root").run("true");
    const before = await asRoot("rpm", listing);
    for (const user of ["root", "alice"]) expect((await read("rpm", user)).packages.libnccl).toBeDefined();
    expect(await asRoot("rpm", listing)).toBe(before);
    await asRoot("rpm", "rpm --dbpath /var/lib/rpm -qa");
    expect(await asRoot("rpm", listing)).not.toBe(before);
  });

  test("a broken rpm database is unread, not empty", async () => {
    await asRoot("rpm", "echo broken >/var/lib/rpm/rpmdb.sqlite");
    expect(await read("rpm")).toMatchObject({ packagesUnread: true, driver: { unpackaged: undefined } });
  });

  (canHangMounts ? test : test.skip)(
    "a node with a dead mount in a login's PATH names the mount",
    async () => {
      await asRoot("sparse", "echo 'PATH=/usr/bin:/srv/apps/bin' >>/home/admin/.profile");
      const remove = await hangMount(lab.node("sparse"), "/srv/apps");
      const result = await probeForAudit(as("sparse", "admin"), { toolkitPaths: [], timeoutMs: 60_000 });
      await remove();
      expect(result).toMatchObject({ findings: [{ code: "mount-hung", subject: "/srv/apps" }] });
    },
  );

  test("a system with few tools and no os-release has the driver, and one with no awk says so", async () => {
    await asRoot(
      "sparse",
      `rm -r /etc/os-release /usr/lib/os-release /var/lib/dpkg &&
      for tool in timeout ldconfig modinfo systemctl gcc xargs od df sha256sum apt-get; do rm "$(command -v $tool)"; done`,
    );
    expect(await read("sparse")).toMatchObject({
      os: "linux",
      packageManager: undefined,
      gpus: [{ computeCapability: "8.6" }],
      driver: { loaded: "570.124.06", library: "570.124.06", smi: "ok", unpackaged: undefined },
    });
    await asRoot("sparse", "rm /usr/bin/awk");
    expect(await probeForAudit(as("sparse", "alice"), { toolkitPaths: [], timeoutMs: 60_000 })).toMatchObject(
      {
        code: "node-output",
        actual: "no awk",
      },
    );
  });
});
