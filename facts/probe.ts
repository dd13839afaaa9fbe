// Turns the output of probe.sh into facts.
import { createHash } from "node:crypto";
import type { Facts, GenerationFacts, InstalledToolkit } from "./facts";
import { readGenerationLibraries } from "./generation-libraries";
import { readDriver, readGpus, readNvSwitch, readSecureBoot } from "./hardware";
import { firstWord, recordOf, TaggedLines } from "./tagged-lines";

/** The last value that `NAME=value` lines give a name, as pam_env and os-release read them. */
function assigned(lines: string[], name: string): string | undefined {
  const assignment = new RegExp(`^\\s*(?:export )?${name}=(.*)$`);
  const values = lines.flatMap((line) => assignment.exec(line)?.[1] ?? []);
  return values
    .at(-1)
    ?.replace(/#.*/, "")
    .trim()
    .replace(/^(["'])(.*)\1$/, "$2");
}

function readToolkits(lines: TaggedLines, packages: Facts["packages"]): InstalledToolkit[] {
  return lines.words("toolkit").map(([series = "", nvcc = "", stated = "", ...path]) => {
    // Partial installs have no version.json, and some releases put a date where the patch number belongs.
    const packaged = packages[`cuda-compiler-${series.replace(".", "-")}`]?.split("-")[0];
    const folder = path.join(" ");
    const release = [stated, folder === `/usr/local/cuda-${series}` ? packaged : undefined].find(
      (it) => it?.startsWith(`${series}.`) && /^\d+\.\d+\.\d{1,3}$/.test(it),
    );
    return { path: folder, nvcc, version: release ?? series };
  });
}

function parseManifest(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/** The values of a tag by their first word. */
function byFirstWord(lines: TaggedLines, tag: string): TaggedLines {
  return new TaggedLines(lines.all(tag).join("\n"));
}

/** The system's come before the users', since messages name only the first few. */
function readMentions(lines: TaggedLines): Facts["mentions"] {
  const isOwn = (file: string): number => Number(!file.startsWith("/etc/"));
  return lines
    .words("mention")
    .map(([file = "", line, variable = "", place, folder = ""]) => ({
      file,
      line: Number(line),
      variable,
      isFirst: place === "first",
      folder,
    }))
    .sort((a, b) => isOwn(a.file) - isOwn(b.file));
}

function readGenerations(lines: TaggedLines): Record<string, GenerationFacts> {
  const proofs = byFirstWord(lines, "proof");
  const parts = byFirstWord(lines, "part");
  const manifests = byFirstWord(lines, "manifest");
  const touches = byFirstWord(lines, "touched");
  const users = byFirstWord(lines, "used");
  const states = new Map(lines.all("generation").map(firstWord));
  const entries = [...states].map(([id, state]): [string, GenerationFacts] => {
    const [status, subject] = proofs.words(id)[0] ?? [];
    const usedBy = users.all(id).map(Number);
    return [
      id,
      {
        sealed: state === "sealed",
        parts: recordOf(parts.words(id).map(([name = "", it]) => [name, it === "whole" ? it : "damaged"])),
        proof: status && subject ? { status, subject } : undefined,
        manifest: parseManifest(manifests.first(id)),
        touched: touches
          .all(id)
          .map(Number)
          .sort((a, b) => b - a)[0],
        usedBy: usedBy.length > 0 ? usedBy : undefined,
        libraries: readGenerationLibraries(lines, id),
      },
    ];
  });
  return recordOf(entries);
}

function readFiles(lines: TaggedLines, tag: string): Record<string, string> {
  const files = new Map<string, string>();
  for (const [path, line] of lines.all(tag).map(firstWord)) {
    files.set(path, `${files.get(path) ?? ""}${line}\n`);
  }
  return recordOf(files);
}

/** The SHA-256 of each, by its path. */
function readKeyrings(lines: TaggedLines): Facts["keyrings"] {
  const files = byFirstWord(lines, "key-file");
  const digest = (path: string): string =>
    createHash("sha256")
      .update(files.first(path) ?? "", "base64")
      .digest("hex");
  return recordOf([...new Set(lines.all("keyring"))].map((path) => [path, digest(path)]));
}

function readServices(lines: TaggedLines): Facts["services"] {
  const services = lines.words("service").map(([unit = "", state = ""]) => {
    const [enabled = "", active] = state.split("/");
    // Ubuntu's persistence daemon is a static unit: udev starts it.
    const isEnabled = /^(enabled|static)/.test(enabled);
    const isUnread = !active || enabled === "unread" || undefined;
    return [unit, { enabled: isEnabled, active: active === "active", isUnread }] as const;
  });
  return services.length > 0 ? recordOf(services) : undefined;
}

/** Undefined when the output is not a whole run of the probe. */
export function parseProbe(output: string | TaggedLines): Facts | undefined {
  const lines = TaggedLines.of(output);
  if (lines.first("end") !== "yes") return undefined;
  const os = lines.all("os");
  const [running = "", next = running] = lines.words("kernel")[0] ?? [];
  const packages = recordOf(lines.all("package").map(firstWord));
  const [now, lastSwitch] = lines.words("times")[0]?.map(Number) ?? [];
  const owner = lines.all("env-owner");
  return {
    hostname: lines.first("hostname") ?? "",
    bootId: lines.first("boot") ?? "",
    os: `${assigned(os, "ID") ?? "linux"}${assigned(os, "VERSION_ID") ?? ""}`.replace(/[^\w.-]/g, ""),
    machine: lines.first("machine") ?? "",
    hasApt: lines.first("apt") === "yes",
    kernel: {
      running,
      next,
      withHeaders: [...new Set(lines.all("headers"))],
      isNextUnread: lines.first("next-kernel") === "unread" || undefined,
    },
    disks: recordOf(
      lines
        .words("disk")
        .filter(([, kib = ""]) => /^\d+$/.test(kib))
        .map(([folder = "", kib, ...mount]) => [
          folder,
          { mount: mount.join(" "), freeBytes: Number(kib) * 1024 },
        ]),
    ),
    gpus: readGpus(lines),
    nvswitch: readNvSwitch(lines),
    driver: readDriver(lines),
    secureBoot: readSecureBoot(lines),
    services: readServices(lines),
    gcc: lines.first("gcc")?.match(/^\d+(\.\d+)*/)?.[0],
    packages,
    packageManager: (["dpkg", "rpm"] as const).find((it) => it === lines.first("package-manager")),
    packagesUnread: lines.first("packages-unread") === "yes" || undefined,
    lostPackages: lines.all("lost"),
    keyrings: readKeyrings(lines),
    aptSources: lines.all("source").map((url) => url.replace(/(?<!\/)\/+$/, "")),
    toolkits: readToolkits(lines, packages),
    realPaths: recordOf(
      lines
        .all("real")
        .map((line) => line.split("\t"))
        .map(([asked = "", real = ""]) => [asked, real]),
    ),
    cudaLink: lines.first("cuda-link"),
    formerCuda: lines.first("former-cuda"),
    mentions: readMentions(lines),
    closedHomes: lines.all("closed-home"),
    cudnn: lines.first("cudnn"),
    files: readFiles(lines, "file"),
    notes: readFiles(lines, "note"),
    environment: {
      path: assigned(owner, "PATH"),
      libraryPath: assigned(owner, "LD_LIBRARY_PATH"),
      pythonPath: assigned(owner, "PYTHONPATH"),
      block: lines.all("env-block"),
    },
    loaderCudart: lines.all("loader"),
    loaderCudnn: lines.all("loader-cudnn"),
    records: lines.all("record"),
    generations: readGenerations(lines),
    damagedFiles: lines.all("damaged-file"),
    keptParts: lines.all("kept"),
    current: lines.first("current"),
    times: now && lastSwitch ? { now, lastSwitch } : undefined,
    hasChooser: lines.first("chooser") === "yes",
  };
}

/** The parts of a generation whose files are missing or changed. */
export function damagedParts({ generations }: Facts, id: string | undefined): string[] {
  const parts = (id && generations[id]?.parts) || {};
  return Object.keys(parts).filter((it) => parts[it] === "damaged");
}
