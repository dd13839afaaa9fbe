// Logs in with node-ssh, for a key or a password that a program holds in memory.
import { connect } from "node:net";
import { Duplex } from "node:stream";
import { type Config, NodeSSH } from "node-ssh";
import { tailLine } from "../../system/sanitise";
import type { Channel } from "../channel";
import { SshError } from "../connection";
import type { ResolvedTarget } from "../openssh/config";
import { fingerprintOf } from "../openssh/known-hosts";
import { spawnWatched } from "../openssh/run-folder";
import { Answers, INTERCEPTED, serverAsks } from "./answers";
import { environmentWithoutSecrets } from "./secrets";
import { type Attempt, type Session, whenAborted } from "./session";
import { noAnswer, Unreachable } from "./unreachable";

type Client = NonNullable<NodeSSH["connection"]>;
type Handler = Extract<Config["authHandler"], (...args: never[]) => unknown>;
type Method = Exclude<Parameters<Parameters<Handler>[2]>[0], string>;

export interface HostKey {
  type: string;
  fingerprint: string;
}

const HOST_KEY_ALGORITHMS = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
  "ssh-rsa",
] as const;
const MAX_INTERACTIVE_ROUNDS = 6;

/** A byte stream to the sshd, which does not keep this process alive. */
function dial({ life, tunnel }: Attempt, { host, port, proxyCommand }: ResolvedTarget): Duplex {
  const end = (why: string): void => life.abort(new Unreachable(tailLine(why)));
  const argv = tunnel
    ? [...tunnel, `[${host}]:${port}`]
    : proxyCommand && ["/bin/sh", "-c", `exec ${proxyCommand}`];
  if (!argv) {
    const socket = connect({ host, port, noDelay: true }).unref();
    life.signal.addEventListener("abort", () => socket.destroy());
    return socket.on("error", (error: NodeJS.ErrnoException) => end(error.message || `${error.code}`));
  }
  const { child, stop } = spawnWatched(argv, environmentWithoutSecrets());
  let said = "";
  child.stderr.on("data", (chunk: Buffer) => (said = (said + chunk.toString()).slice(-1000)));
  child.on("close", () => end(`the proxy has ended: ${said}`));
  life.signal.addEventListener("abort", stop);
  const stream = new Duplex({
    read: () => child.stdout.resume(),
    write: (chunk: Buffer, _, done) => child.stdin.write(chunk, () => done()),
  });
  child.stdout.on("data", (chunk: Buffer) => stream.push(chunk) || child.stdout.pause());
  return stream;
}

/** The key, then keyboard-interactive, then the password, as far as the server offers them. */
function methods({ account, life }: Attempt, username: string, answers: Answers): Handler {
  const { privateKey, passphrase = process.env.GPUNODE_KEY_PASSPHRASE } = account.target;
  let [key, rounds, wasAsked] = [privateKey, 0, true];
  const choose = async (offered: string[] | null): Promise<Method> => {
    if (offered === null) return { type: "none", username };
    if (key !== undefined && offered.includes("publickey")) {
      const method = { type: "publickey", username, key, passphrase } as const;
      key = undefined;
      return method;
    }
    // Many servers offer keyboard-interactive and then ask nothing.
    if (offered.includes("keyboard-interactive") && wasAsked && rounds++ < MAX_INTERACTIVE_ROUNDS) {
      wasAsked = false;
      const answerAll = async (prompts: { prompt: string }[]): Promise<string[]> => {
        const all = [];
        wasAsked ||= prompts.length > 0;
        for (const { prompt } of prompts)
          all.push(await answers.to(serverAsks(account.name, prompt), prompt));
        return all;
      };
      return {
        type: "keyboard-interactive",
        username,
        prompt: (_name, _instructions, _language, prompts, finish) =>
          void answerAll(prompts).then(finish, (error) => life.abort(error)),
      };
    }
    const password = offered.includes("password") ? await answers.password() : undefined;
    if (password !== undefined) return { type: "password", username, password };
    const tried = `${privateKey === undefined ? "" : "Tried privateKey. "}It takes ${tailLine(offered.join(", "))}.`;
    throw new SshError(
      "login",
      `${account.name} refused the login. ${tried} Check \`user\`, \`privateKey\` and \`password\`.`,
    );
  };
  return (offered, _, next) =>
    void choose(offered)
      .then(next)
      .catch((error) => life.abort(error));
}

/** node-ssh's own keep-alive would keep an idle process running. Any request that sshd answers will do. */
function keepAlive({ life, aliveSeconds, aliveCount }: Attempt, client: Client, stream: Duplex): void {
  let silent = 0;
  stream.on("data", () => (silent = 0));
  const timer = setInterval(() => {
    if (silent++ >= aliveCount) life.abort(noAnswer(aliveSeconds * aliveCount));
    else if (stream.writable) client.unforwardIn("localhost", 1, () => undefined);
  }, aliveSeconds * 1000).unref();
  life.signal.addEventListener("abort", () => clearInterval(timer));
}

function exec(client: Client, ended: AbortSignal, command: string): Promise<Channel> {
  return new Promise((resolve, reject) => {
    client.exec(command, (error, stream) => {
      if (error) return reject(error);
      const closed = new Promise<void>((done) =>
        stream.on("close", () => (stream.stderr.readableEnded ? done() : stream.stderr.on("end", done))),
      );
      const release = (kill: boolean): void => {
        if (ended.aborted) return;
        if (kill) stream.signal("TERM");
        stream.close();
      };
      resolve({ stdin: stream, stdout: stream, stderr: stream.stderr, closed, release });
    });
  });
}

/** The host must show one of `hostKeys`. */
export async function logInFromMemory(
  attempt: Attempt,
  resolved: ResolvedTarget,
  hostKeys: HostKey[],
): Promise<Session> {
  const { account, memory, life } = attempt;
  const { name, target } = account;
  const answers = new Answers(account, memory, () =>
    target.privateKey === undefined ? "No privateKey was given." : "Tried privateKey.",
  );
  const sock = dial(attempt, resolved);
  let isConnected = false;
  sock.on("connect", () => (isConnected = true));
  attempt.progress = () => (sock.readableDidRead ? "answered" : isConnected ? "connected" : "dialling");
  const hostVerifier = (blob: Buffer): boolean => {
    const shown = fingerprintOf(blob);
    if (hostKeys.some((it) => it.fingerprint === shown)) return true;
    life.abort(changed(`the host key ${shown}`));
    return false;
  };
  const changed = (what: string): SshError => {
    const [source, fix] =
      target.hostKey === undefined ? ["its known key", "run again"] : ["hostKey", "update hostKey"];
    const known = hostKeys.map((it) => it.fingerprint).join(" or ");
    return new SshError(
      "changed-host-key",
      `${name} shows ${what}, but ${source} is ${known}. ${INTERCEPTED} ${fix}.`,
    );
  };
  const fail = ({ message }: Error): void => {
    if (/privateKey/.test(message)) {
      const fix = "Check `privateKey`, and if it is encrypted, `passphrase` or GPUNODE_KEY_PASSPHRASE.";
      life.abort(new SshError("login", `${name}: ${tailLine(message)}. ${fix}`));
    } else if (/no matching host key/.test(message)) life.abort(changed("another type of host key"));
    else life.abort(new Unreachable(tailLine(message)));
  };

  const ssh = new NodeSSH();
  const connecting = ssh.connect({
    sock,
    username: resolved.user,
    // Given here too, so that a key that cannot be read is an error and is not skipped.
    privateKey: target.privateKey,
    passphrase: target.passphrase ?? process.env.GPUNODE_KEY_PASSPHRASE,
    readyTimeout: 0,
    algorithms: {
      serverHostKey: HOST_KEY_ALGORITHMS.filter((it) =>
        hostKeys.some(({ type }) => type.startsWith(it.replace(/^rsa-.*/, "ssh-rsa"))),
      ),
    },
    hostVerifier,
    authHandler: methods(attempt, resolved.user, answers),
  });
  const client = ssh.connection as Client;
  const hungUp = (): void => life.abort(new Unreachable("it closed the connection"));
  client.on("error", fail).on("end", hungUp).on("close", hungUp);
  await Promise.race([connecting.catch(fail), whenAborted(life.signal)]);
  life.signal.throwIfAborted();
  answers.accept();
  keepAlive(attempt, client, sock);
  return { ended: life.signal, open: (command) => exec(client, life.signal, command) };
}
