// The one finding for a node that could not be read, or not all of it.
import { type Finding, finding } from "../../model/finding";
import { type Progress, readProgress } from "../../platform/linux/probe/progress";
import type { RunResult, SshError } from "../../ssh/connection";
import { quote } from "../../system/quote";
import { tailLine } from "../../system/sanitise";
import { TaggedLines } from "../../system/tagged-lines";
import { nodeRules } from "../rules/node";

/** A node prints some tens of KiB. */
export const outputLimitMib = 4;
const MAX_NAMED = 10;
const wholeOutput = "the whole output of gpunode's script";

function reading({ at }: Progress): string[] {
  return at ? [`It was reading ${tailLine(at)}.`] : [];
}

function lastOutput(text: string): string[] {
  // An apt source's path may hold a token.
  const words = tailLine(text.slice(-20_000).replace(/\b((?:https?|file):\/*[^/\s]*)\S*/g, "$1")).slice(-200);
  return words ? [`Its last output: ${words}`] : [];
}

/** `paths` are those that hung. The mount that holds one of them is named first. */
function mountFinding({ hungMounts }: Progress, paths: string[], evidence: string[]): Finding {
  const holder = hungMounts.find(({ path }) => paths.some((it) => `${it}/`.startsWith(`${path}/`)));
  const mount = (holder ?? hungMounts[0])?.path;
  const subject = tailLine(mount ?? paths[0] ?? "");
  const silent = hungMounts
    .slice(0, MAX_NAMED)
    .map(({ path, type }) => tailLine(`The ${type} mount at ${path} does not answer.`));
  const { fix } = nodeRules["mount-hung"];
  return finding(nodeRules["mount-hung"], {
    subject,
    expected: "an answer",
    actual: `none from ${subject}`,
    evidence: [...evidence, ...silent],
    fix: mount === undefined ? fix : fix.replace("PATH", () => quote(subject)),
  });
}

export function stallFindings(progress: Progress): Finding[] {
  // The deadlines are short, and a busy node can miss one with nothing wrong.
  const stalled = progress.hungMounts.length > 0 ? progress.stalled.slice(0, MAX_NAMED) : [];
  if (stalled.length === 0) return [];
  const evidence = stalled.map(({ path }) => tailLine(`Reading ${path} hung.`));
  const paths = stalled.map((it) => it.path);
  return [mountFinding(progress, paths, evidence)];
}

export function lackFinding(tools: string[]): Finding {
  const names = tailLine(tools.slice(0, MAX_NAMED).join(", "));
  return finding(nodeRules["node-output"], {
    expected: "the usual tools",
    actual: `no ${names}`,
    fix: `Install ${names} on the node, in the login's PATH.`,
  });
}

export function faultFinding(error: unknown): Finding {
  const actual = tailLine(String(error)).slice(0, 300);
  return finding(nodeRules["audit-failed"], { expected: "a checked node", actual });
}

export function outputFinding({ code, stdout, stderr }: RunResult, progress: Progress): Finding {
  return finding(nodeRules["node-output"], {
    expected: wholeOutput,
    actual: `other output, and exit code ${code}`,
    evidence: [...reading(progress), ...lastOutput(`${stdout} ${stderr}`)],
  });
}

export function failureFinding({ kind, message, detail }: SshError, timeoutMs: number): Finding {
  const { stdout = "", stderr = "" } = detail.printed ?? {};
  // stderr has the answers of the mounts that were asked while the probe itself hung.
  const progress = readProgress(new TaggedLines(`${stdout}\n${stderr}`));
  const evidence = [message, ...reading(progress)];
  const inTime = `an answer in ${timeoutMs / 1000} s`;
  if (detail.isSilent) {
    const actual = "a connection, and then no SSH handshake or no answer to the login";
    return finding(nodeRules["node-timeout"], { expected: inTime, actual, evidence });
  }
  switch (kind) {
    case "timeout": {
      if (progress.hungMounts.length > 0)
        return mountFinding(progress, [progress.at ?? ""], reading(progress));
      const actual = detail.printed
        ? `stuck at ${tailLine(progress.at ?? "the script's start")}`
        : "stuck after the login: in PAM, in an rc file, or on a mount that holds the home or /usr/local";
      return finding(nodeRules["node-timeout"], { expected: inTime, actual, evidence });
    }
    case "output":
      return finding(nodeRules["node-output"], {
        expected: wholeOutput,
        actual: `more than ${outputLimitMib} MiB`,
        evidence: [...reading(progress), ...lastOutput(detail.noise ?? `${stdout} ${stderr}`)],
      });
    case "unknown-host-key":
    case "changed-host-key": {
      const actual = kind === "unknown-host-key" ? "an unknown one" : "another one";
      return finding(nodeRules["node-host-key"], { expected: "a known host key", actual, evidence });
    }
    case "login":
    case "sudo":
      // A refused login prints text, so binary output has another cause.
      return /[\0\uFFFD]/.test(detail.noise ?? "")
        ? finding(nodeRules["node-output"], {
            expected: wholeOutput,
            actual: "bytes that are not text",
            evidence,
          })
        : finding(nodeRules["node-login-failed"], { expected: "a shell", actual: "no login", evidence });
    case "lost":
    case "unreachable":
    case "config": {
      const actual = kind === "lost" ? "the connection was lost" : "no connection";
      return finding(nodeRules["node-unreachable"], { expected: "an answer", actual, evidence });
    }
  }
}
