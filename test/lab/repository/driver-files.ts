import * as fs from "node:fs";
import * as path from "node:path";
import { cached, run } from "./cache";
import type { Package } from "./deb";
import { copyOf, program, scriptPath, type Tree, under } from "./tree";

export type Modules = "open" | "proprietary";

export interface DriverFiles {
  libcuda: Tree;
  nvml: Tree;
  smi: Tree;
  persistenced: Tree;
  fabricManager: Tree;
  source(modules: Modules): Tree;
  /** The scripts of a package that builds the modules. */
  dkms: Pick<Package, "postinst" | "prerm">;
}

function library(cacheDir: string, name: string, version: string, sources: string[] = []): Tree {
  const file = `${name}.so.${version}`;
  const dir = cached(
    cacheDir,
    name,
    [version, ...sources.map((it) => fs.readFileSync(it, "utf8"))].join(),
    (draft) => {
      fs.writeFileSync(path.join(draft, "version.c"), `const char labDriverVersion[] = "${version}";\n`);
      run(
        "gcc",
        ["-shared", "-fPIC", "-s", `-Wl,-soname,${name}.so.1`, "-o", file, "version.c", ...sources],
        draft,
      );
    },
  );
  return under("usr/lib/x86_64-linux-gnu", {
    [file]: copyOf(path.join(dir, file)),
    [`${name}.so.1`]: { link: file },
    [`${name}.so`]: { link: `${name}.so.1` },
  });
}

function daemon(name: string, unit: string, version: string): Tree {
  const text = fs.readFileSync(scriptPath("daemon"), "utf8").replace("@VERSION@", version);
  const service = `[Service]\nType=forking\nExecStart=/usr/bin/${name}\n`;
  return {
    [`usr/bin/${name}`]: { text, executable: true },
    [`lib/systemd/system/${unit}.service`]: {
      text: `[Unit]\nDescription=${unit}\n\n${service}\n[Install]\nWantedBy=multi-user.target\n`,
    },
  };
}

/** What a driver consists of, whichever way a distribution divides it into packages. */
export function driverFiles(cacheDir: string, version: string): DriverFiles {
  return {
    libcuda: library(cacheDir, "libcuda", version, [path.join(__dirname, "../gpu/src/driver.c")]),
    nvml: library(cacheDir, "libnvidia-ml", version),
    smi: { "usr/bin/nvidia-smi": program(path.join(__dirname, "../hardware/nvidia-smi")) },
    persistenced: daemon("nvidia-persistenced", "nvidia-persistenced", version),
    fabricManager: daemon("nv-fabricmanager", "nvidia-fabricmanager", version),
    source: (modules) =>
      under(`usr/src/nvidia-${version}`, {
        "dkms.conf": { text: `PACKAGE_NAME="nvidia"\nPACKAGE_VERSION="${version}"\nAUTOINSTALL="yes"\n` },
        modinfo: { text: `version=${version}\nlicense=${modules === "open" ? "Dual MIT/GPL" : "NVIDIA"}\n` },
      }),
    dkms: {
      postinst: `version=${version}\n${fs.readFileSync(scriptPath("build-module"), "utf8")}`,
      prerm: `dkms remove -m nvidia -v ${version} --all`,
    },
  };
}
