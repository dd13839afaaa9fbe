import * as path from "node:path";
import type { Package } from "./deb";
import { majorOf, seriesOf } from "./releases";
import { rename, type Tree, under } from "./tree";

export interface Toolkit {
  release: string;
  driver: string;
  /** By package name without the series. Paths start at the toolkit's root; libraries are in lib/. */
  components: Record<string, { version: string; files: Tree }>;
}

export function targetOf(arch: string): string {
  return `targets/${arch}-linux`;
}

export function inTarget(files: Tree, arch: string): Tree {
  return rename(files, (name) => name.replace(/^(include|lib)\//, `${targetOf(arch)}/$1/`));
}

function versionFile({ release, components }: Toolkit): Tree {
  const parts = Object.entries(components)
    .filter(([name]) => !name.endsWith("-dev"))
    .map(([name, { version }]) => [name.replaceAll("-", "_"), { name, version }]);
  const json = { cuda: { name: "CUDA SDK", version: release }, ...Object.fromEntries(parts) };
  return { "version.json": { text: `${JSON.stringify(json, null, 3)}\n` } };
}

/** The whole toolkit in one tree, as a runfile installs it. */
export function toolkitTree(toolkit: Toolkit): Tree {
  const files: Tree = Object.assign({}, ...Object.values(toolkit.components).map((it) => it.files));
  return {
    ...inTarget(files, "x86_64"),
    ...versionFile(toolkit),
    include: { link: `${targetOf("x86_64")}/include` },
    lib64: { link: `${targetOf("x86_64")}/lib` },
  };
}

function configPackages(series: string, version: string, arch: string): Package[] {
  const major = majorOf(series);
  const common = { version, architecture: "all", postinst: "ldconfig", postrm: "ldconfig" } as const;
  const loader = (file: string, link: string): Tree => ({
    [`etc/ld.so.conf.d/${file}.conf`]: { text: `/usr/local/${link}/${targetOf(arch)}/lib\n` },
  });
  const links = ["cuda", `cuda-${major}`];
  const [home, priority] = [`/usr/local/cuda-${series}`, series.replace(".", "")];
  return [
    { ...common, name: "cuda-toolkit-config-common", files: loader("000_cuda", "cuda") },
    {
      ...common,
      name: `cuda-toolkit-${major}-config-common`,
      files: loader(`${1000 - major}_cuda-${major}`, `cuda-${major}`),
    },
    {
      ...common,
      name: `cuda-toolkit-${series.replace(".", "-")}-config-common`,
      files: { [`${home.slice(1)}/EULA.txt`]: { text: "A stand-in for tests.\n" } },
      postinst: links
        .map((it) => `update-alternatives --install /usr/local/${it} ${it} ${home} ${priority}`)
        .concat("ldconfig")
        .join("\n"),
      postrm: links
        .map((it) => `update-alternatives --remove ${it} ${home}`)
        .concat("ldconfig")
        .join("\n"),
    },
  ];
}

/** Its loader file names the toolkit's own folder, and so goes through no link. */
function cufilePackage(series: string, version: string, arch: string, depends: string[]): Package {
  const [home, suffix] = [`/usr/local/cuda-${series}`, series.replace(".", "-")];
  const settings = `${home}/gds/cufile.json`;
  return {
    name: `libcufile-${suffix}`,
    version,
    depends,
    files: {
      [`etc/ld.so.conf.d/gds-${suffix}.conf`]: { text: `${home}/${targetOf(arch)}/lib\n` },
      [settings.slice(1)]: { text: "{}\n" },
    },
    postinst: `update-alternatives --install /etc/cufile.json cufile.json ${settings} ${series.replace(".", "")}\nldconfig`,
    onRemove: `update-alternatives --remove cufile.json ${settings}\nldconfig`,
  };
}

/** The packages of one release, named and related as NVIDIA's are from CUDA 11.3 on. */
export function toolkitPackages(toolkit: Toolkit, arch: string): Package[] {
  const { release, driver } = toolkit;
  const [series, major] = [seriesOf(release), majorOf(release)];
  const home = `usr/local/cuda-${series}`;
  const components = { ...toolkit.components };
  if (major >= 13 || arch !== "x86_64") delete components["cuda-demo-suite"];

  const named = (name: string) => `${name}-${series.replace(".", "-")}`;
  const present = (names: string[]) => names.filter((it) => it in components);
  const anyVersion = (...names: string[]) => present(names).map(named);
  const atLeast = (...names: string[]) =>
    present(names).map((it) => `${named(it)} (>= ${components[it]?.version})`);
  const metas = (...names: string[]) => names.map((it) => `${named(it)} (>= ${release})`);
  const config = [
    "cuda-toolkit-config-common | cuda-cudart-11-2",
    `cuda-toolkit-${major}-config-common | cuda-cudart-11-2`,
    `${named("cuda-toolkit")}-config-common`,
  ];
  const depends: Record<string, string[]> = {
    "cuda-nvcc": [...anyVersion("cuda-cudart-dev", "cuda-nvvm", "cuda-crt"), "build-essential"],
    "cuda-crt": [...anyVersion("cuda-cudart-dev"), "build-essential"],
    "cuda-cudart": config,
    "cuda-cudart-dev": [...atLeast("cuda-cudart", "cuda-driver-dev"), ...anyVersion("cuda-cccl")],
    libcublas: config,
    "libcublas-dev": atLeast("libcublas"),
    libcurand: config,
    "libcurand-dev": atLeast("libcurand"),
    "cuda-demo-suite": [named("cuda-runtime")],
  };
  // Each package that has headers or libraries brings the link to their folder.
  const folderLinks = (files: Tree): Tree => {
    const has = (folder: string): boolean => Object.keys(files).some((it) => it.startsWith(`${folder}/`));
    return {
      ...(has("lib") && { lib64: { link: `${targetOf(arch)}/lib` } }),
      ...(has("include") && { include: { link: `${targetOf(arch)}/include` } }),
    };
  };
  const links: Record<string, Tree> = {};
  // A copy of the toolkit that keeps this link as it is still depends on the original.
  const cublas = components["libcublas-dev"]?.files["lib/libcublas.so"];
  if (cublas && "link" in cublas) {
    const lib = `${targetOf(arch)}/lib`;
    links["libcublas-dev"] = { [`${lib}/libcublas.so`]: { link: path.join("/", home, lib, cublas.link) } };
  }
  const provides = (name: string, version: string): string[] => {
    const library = /^(?:cuda-(?=cudart)|lib)(cudart|cublas)(-dev)?$/.exec(name);
    if (library) return [`lib${library[1]}.so.${major}${library[2] ?? ""} (= ${version})`];
    return name === "cuda-nvcc" ? [`cuda-nvcc-${major}`] : [];
  };

  const meta = (name: string, needs: string[], files?: Tree): Package => ({
    name,
    version: `${release}-1`,
    depends: needs,
    files,
  });
  const runtime = components["cuda-cudart"]?.version;
  // From 12.6 the runtime asks for the open driver, which GPUs before Turing cannot use.
  const driverMeta = majorOf(driver) >= 560 ? "nvidia-open" : "cuda-drivers";
  return [
    ...Object.entries(components).map(([name, { version, files }]) => ({
      name: named(name),
      version: `${version}-1`,
      depends: depends[name],
      provides: provides(name, version),
      files: under(home, { ...inTarget(files, arch), ...folderLinks(files), ...links[name] }),
    })),
    ...configPackages(series, `${runtime}-1`, arch),
    cufilePackage(series, `${runtime}-1`, arch, config),
    meta(named("cuda-compiler"), atLeast("cuda-cuobjdump", "cuda-nvcc", "cuda-crt", "cuda-nvvm")),
    meta(named("cuda-libraries"), [
      ...atLeast("cuda-cudart", "libcublas", "libcurand"),
      `${named("libcufile")} (>= ${runtime})`,
    ]),
    meta(named("cuda-libraries-dev"), [
      ...atLeast("cuda-cudart-dev", "cuda-cccl", "cuda-profiler-api", "cuda-driver-dev"),
      ...atLeast("libcublas-dev", "libcurand-dev"),
    ]),
    meta(named("cuda-minimal-build"), [
      ...metas("cuda-compiler"),
      ...atLeast("cuda-cudart-dev", "cuda-cccl", "cuda-profiler-api"),
    ]),
    meta(
      named("cuda-toolkit"),
      metas("cuda-compiler", "cuda-libraries", "cuda-libraries-dev"),
      under(home, versionFile(toolkit)),
    ),
    meta(named("cuda-runtime"), [...metas("cuda-libraries"), `${driverMeta} (>= ${driver})`]),
    meta(named("cuda"), [...metas("cuda-runtime", "cuda-toolkit"), ...atLeast("cuda-demo-suite")]),
    meta(`cuda-toolkit-${major}`, metas("cuda-toolkit")),
    meta("cuda-toolkit", metas("cuda-toolkit")),
    meta("cuda", metas("cuda")),
  ];
}
