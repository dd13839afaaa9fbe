import {
  type ChildProcessWithoutNullStreams,
  spawn,
  type SpawnOptionsWithoutStdio,
} from "node:child_process";
import type { Socket } from "node:net";
import path from "node:path";

export interface Result {
  code: number;
  stdout: string;
  stderr: string;
}

export type Command = readonly [program: string, ...args: string[]];

/** A user's PATH often lacks the folders of ip, debootstrap and pivot_root. */
export const hostEnv: NodeJS.ProcessEnv = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

export const hostScript = (name: string): string => path.join(__dirname, "host", name);

/** Put before a command: it can signal nothing outside, has the labs' limits, and ends with this process. */
export const contained = ["setpriv", "--pdeathsig", "TERM", "sh", hostScript("contain.sh")] as const;

/** Put before a command that enters a running lab: it has the labs' limits. */
export const joined = ["sh", hostScript("join.sh")] as const;

export function run([program, ...args]: Command, options: SpawnOptionsWithoutStdio = {}): Promise<Result> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env: hostEnv, ...options, stdio: ["ignore", "pipe", "pipe"] });
    let stdout = "";
    let stderr = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
    child.on("error", reject);
    child.on("close", (code) => resolve({ code: code ?? 128, stdout, stderr }));
  });
}

/** The output of something that had to succeed. */
export function outputOf(what: string, { code, stdout, stderr }: Result): string {
  if (code !== 0) throw new Error(`${what} failed (exit ${code}):\n${(stdout + stderr).slice(-3000)}`);
  return stdout.trim();
}

export async function mustRun(command: Command, options?: SpawnOptionsWithoutStdio): Promise<string> {
  return outputOf(command.join(" "), await run(command, options));
}

/** A process that prints one line when it is ready and ends with its standard input, and so with its owner. */
export interface Tethered {
  line: string;
  send(line: string): void;
  stderr(): string;
  ended(): boolean;
  end(): Promise<void>;
}

/** `warn` is given what the process writes to standard error. */
export async function tether([program, ...args]: Command, warn?: (text: string) => void): Promise<Tethered> {
  // Detached, so that Ctrl-C reaches only the owner and cannot cut the clean-up short.
  const child = spawn(program, args, { env: hostEnv, detached: true });
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  if (warn) child.stderr.on("data", warn);
  // A write to a process that has ended; `ended` tells of that.
  child.stdin.on("error", () => undefined);
  const exited = new Promise((resolve) => child.on("exit", resolve));
  const line = await new Promise<string>((resolve, reject) => {
    child.stdout.once("data", (text) => resolve(String(text).trim()));
    child.on("error", reject);
    child.on("close", () => reject(new Error(`${[program, ...args].join(" ")} ended early:\n${stderr}`)));
  });
  letOwnerExit(child);
  return {
    line,
    send: (text) => void child.stdin.write(`${text}\n`),
    stderr: () => stderr,
    ended: () => child.exitCode !== null || child.signalCode !== null,
    async end() {
      child.ref();
      child.stdin.end();
      await exited;
    },
  };
}

function letOwnerExit(child: ChildProcessWithoutNullStreams): void {
  child.unref();
  for (const pipe of [child.stdin, child.stdout, child.stderr]) (pipe as Socket).unref();
}
