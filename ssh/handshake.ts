import type { Duplex } from "node:stream";
import { type AnyAuthMethod, type AuthHandlerMiddleware, Client, type VerifyCallback } from "ssh2";
import { SshError } from "./connection";
import type { HostKeyCheck } from "./host-keys";
import { type HostKey, keyFromBlob } from "./known-hosts";
import type { Login } from "./login";
import { printable } from "./printable";
import { Unreachable } from "./unreachable";

type GlobalRequest = (protocol: unknown, name: string, wantsReply: boolean, data: unknown) => void;

/**
 * After the login sshd lists its host keys, and ssh2 has it sign with each of them, for an event that we do not use.
 * It has no option for that. A release of it with other insides only costs that time again.
 */
function ignoreOtherHostKeys(client: Client): void {
  const { _protocol } = client as { _protocol?: { _handlers?: { GLOBAL_REQUEST?: GlobalRequest } } };
  const handlers = _protocol?._handlers;
  const handle = handlers?.GLOBAL_REQUEST;
  if (!handle) return;
  handlers.GLOBAL_REQUEST = (protocol, name, wantsReply, data) => {
    if (name !== "hostkeys-00@openssh.com" || wantsReply) handle(protocol, name, wantsReply, data);
  };
}

/** Checks the host key and logs in. Any failure, then or later, goes to `abort`. */
export function handshake(
  name: string,
  stream: Duplex,
  check: HostKeyCheck,
  login: Login,
  abort: (error: unknown) => void,
): Promise<{ client: Client; hostKey: HostKey }> {
  return new Promise((resolve) => {
    let hostKey: HostKey | undefined;
    const hostVerifier = (blob: Buffer, verdict: VerifyCallback): void => {
      const key = keyFromBlob(blob);
      // Keys are exchanged anew during a long transfer.
      if (hostKey) return verdict(key.base64 === hostKey.base64);
      check
        .verify(key)
        .then(() => {
          hostKey = key;
          verdict(true);
        })
        .catch(abort);
    };
    const authHandler = (
      methods: string[] | null,
      partial: boolean,
      next: (it: AnyAuthMethod) => void,
    ): void => void login.next(methods, partial).then(next).catch(abort);
    const onError = (error: Error & { level?: string }): void => {
      // A key that could not sign; ssh2 goes on to the next.
      if (error.level === "agent") return;
      if (/too many authentication failures/i.test(error.message)) {
        abort(login.refusal("hung up after too many tries (`IdentitiesOnly yes` offers fewer keys)"));
      } else if (error.level === "handshake") {
        const fix = "Check the algorithms in its sshd_config.";
        abort(new SshError("unreachable", `${name}: ${printable(error.message)}. ${fix}`));
      } else abort(new Unreachable(error.message));
    };

    const client = new Client();
    client
      .on("error", onError)
      .on("end", () => abort(new Unreachable("it closed the connection")))
      .on("close", () => abort(new Unreachable("it closed the connection")))
      .on("change password", () => abort(login.expired()))
      .on("ready", () => {
        login.succeeded();
        if (hostKey) resolve({ client, hostKey });
      });
    try {
      client.connect({
        sock: stream,
        username: name,
        // The caller keeps the time, since time at a prompt must not count.
        readyTimeout: 0,
        algorithms: { serverHostKey: check.algorithms() },
        hostVerifier,
        authHandler: authHandler as AuthHandlerMiddleware,
      });
      ignoreOtherHostKeys(client);
    } catch (error) {
      onError(error as Error);
    }
  });
}
