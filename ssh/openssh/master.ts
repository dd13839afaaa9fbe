// Logs in with the system's ssh, which then stays as the master of a control socket.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { quote } from "../../system/quote";
import { tailLine } from "../../system/sanitise";
import { Answers, type Asked, sshAsks } from "../login/answers";
import { type Attempt, polled, whenAborted } from "../login/session";
import { noAnswer, Unreachable } from "../login/unreachable";
import { type Question, serveQuestions } from "./ask-server";
import { asOptions, destination, fileOption } from "./config";
import { loginFailure, triedKeys, withoutDebugLines } from "./failure";
import { givenKeys } from "./known-hosts";
import { environment } from "./mux";
import { spawnWatched, type Watched } from "./run-folder";

/** Turns off the config options for interactive use, which would break a script or expose a key. */
export function unattended(version: number): string[] {
  const since87 = version >= 807 ? ["ForkAfterAuthentication=no", "StdinNull=no", "SessionType=default"] : [];
  const always = ["RemoteCommand=none", "ClearAllForwardings=yes", "PermitLocalCommand=no", "Tunnel=no"];
  return ["-T", "-a", "-x", ...asOptions([...always, ...since87])];
}

function hostKeyOptions({ account }: Attempt, socket: string, version: number): (string | false)[] {
  const always = ["UpdateHostKeys=no", "NoHostAuthenticationForLocalhost=no", "FingerprintHash=sha256"];
  const keys = givenKeys(account.target);
  if (!keys) return [...always, "StrictHostKeyChecking=ask"];
  writeFileSync(`${socket}.keys`, keys.map((it) => `* ${it}\n`).join(""));
  return [
    ...always,
    "StrictHostKeyChecking=yes",
    fileOption("UserKnownHostsFile", `${socket}.keys`),
    "GlobalKnownHostsFile=/dev/null",
    "VerifyHostKeyDNS=no",
    version >= 805 && "KnownHostsCommand=none",
  ];
}

export interface Extras {
  /** Further options for ssh. */
  more?: string[];
  /** A command for it to run. */
  command?: string;
}

function commandLine(
  attempt: Attempt,
  socket: string,
  version: number,
  { more = [], command }: Extras,
): string[] {
  const { tunnel, isProxied, connectSeconds, aliveSeconds, aliveCount } = attempt;
  const proxyCommand = tunnel?.map((it) => quote(it).replaceAll("%", "%%")).join(" ");
  return [
    ...["ssh", "-S", socket, "-E", `${socket}.log`],
    ...(command === undefined ? ["-N"] : []),
    ...unattended(version),
    ...asOptions([
      ...more,
      ...["ControlMaster=yes", "ControlPersist=no", "LogLevel=DEBUG1", "BatchMode=no"],
      // The limit on tries is gpunode's, which sends no password twice.
      "NumberOfPasswordPrompts=6",
      // Before 8.5 a server could imitate ssh's own prompt for a key's passphrase.
      ...(version < 805 ? ["KbdInteractiveAuthentication=no", "ChallengeResponseAuthentication=no"] : []),
      ...hostKeyOptions(attempt, socket, version),
      // ssh's clock would run on while a host on the way asks for a password.
      `ConnectTimeout=${isProxied ? 0 : connectSeconds}`,
      "ConnectionAttempts=1",
      `ServerAliveInterval=${aliveSeconds}`,
      `ServerAliveCountMax=${aliveCount}`,
      ...(proxyCommand ? [`ProxyCommand=${proxyCommand} '[%h]:%p'`, "ProxyUseFdpass=no"] : []),
    ]),
    ...destination(attempt.account.target),
    ...(command === undefined ? [] : [command]),
  ];
}

export interface Master {
  child: Watched["child"];
  /** Resolves when the socket takes commands. */
  ready: Promise<void>;
  /** Resolves when the process has ended and its files are gone. */
  gone: Promise<void>;
  log(): string;
}

export function startMaster(attempt: Attempt, socket: string, version: number, extras: Extras): Master {
  const { account, memory, life } = attempt;
  const argv = commandLine(attempt, socket, version, extras);
  const answers = new Answers(account, memory, () => triedKeys(log()));
  let lastLog: string | undefined;
  const log = (): string =>
    lastLog ?? (existsSync(`${socket}.log`) ? readFileSync(`${socket}.log`, "utf8") : "");
  let [stderr, isReady] = ["", false];

  const answer = async ({ prompt, hint, asker }: Question): Promise<string> => {
    if (hint === "none") process.stderr.write(`${account.name}: ${tailLine(prompt)}\n`);
    const agrees = hint === "confirm" && (await memory.prompts.inTurn((it) => it.confirm(tailLine(prompt))));
    if (hint) return agrees ? "yes" : "no";
    const [isOwn, understood] = [asker === child.pid, sshAsks(prompt)];
    // The options that keep a server from asking do not reach an ssh that a ProxyCommand starts.
    const mayBeServer = version < 805 && !isOwn && understood.kind === "passphrase";
    const asked: Asked = mayBeServer ? { kind: "other" } : understood;
    // ssh logs a server's instructions, such as a menu of second factors, just before it asks.
    const instructions = asked.kind === "code" ? log().replace(/^[^]*^debug1: .*/m, "") : "";
    return answers.to(asked, `${instructions} ${prompt}`, isOwn);
  };
  const questions = serveQuestions(`${socket}.ask`, answer, (error) => life.abort(error));
  life.signal.addEventListener("abort", questions.close);
  // Before 8.4, ssh turns to SSH_ASKPASS only if there is a display.
  const display = version < 804 && { DISPLAY: process.env.DISPLAY ?? "none" };
  const { child, stop } = spawnWatched(argv, {
    ...environment(),
    ...questions.env,
    ...display,
  });
  life.signal.addEventListener("abort", stop);
  if (extras.command === undefined) for (const pipe of [child.stdin, child.stdout]) pipe.destroy();
  child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-4000)));
  attempt.progress = () => {
    const text = log();
    if (text.includes("Remote protocol version")) return "answered";
    return text.includes("Connection established") ? "connected" : "dialling";
  };

  const gone = new Promise<void>((resolve) => {
    child.on("close", resolve);
    // A daemon that a ProxyCommand has left behind may hold stderr open.
    child.on("exit", () => setTimeout(resolve, 200).unref());
  }).then(() => {
    lastLog = log();
    for (const suffix of ["", ".log", ".keys"]) rmSync(socket + suffix, { force: true });
    if (life.signal.aborted) return;
    if (!isReady) return life.abort(loginFailure(account, answers, { log: lastLog, stderr, version }));
    const last = tailLine(withoutDebugLines(lastLog).trim().split("\n").at(-1) ?? "");
    const isSilent = /^Timeout, server/.test(last);
    life.abort(
      isSilent
        ? noAnswer(attempt.aliveSeconds * attempt.aliveCount)
        : new Unreachable(last ? `ssh said: "${last}"` : "ssh has ended"),
    );
  });

  const listening = Promise.race([polled(() => existsSync(socket), life.signal), whenAborted(life.signal)]);
  const ready = listening.then(() => {
    isReady = true;
    answers.accept();
    questions.close();
  });
  return { child, ready, gone, log };
}
