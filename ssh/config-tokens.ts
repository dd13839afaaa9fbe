// What `~`, `%h` and `${VAR}` stand for in an ssh config.
import { createHash } from "node:crypto";
import { homedir, hostname, userInfo } from "node:os";
import { SshError } from "./connection";

/** The tokens that describe a login: host, alias, port, user and the host key's alias. */
export type LoginTokens = Record<"h" | "n" | "p" | "r" | "k", string>;

let userName: string | undefined;

/** Looked up once, since it may come from a directory server. */
export function localUser(): string {
  try {
    return (userName ??= userInfo().username);
  } catch {
    // A container may run under a uid that has no name.
    return process.env.USER ?? "root";
  }
}

export function expandHome(file: string): string {
  return file.replace(/^~(?=\/|$)/, () => homedir());
}

export function pathTokens(login: LoginTokens): Record<string, string> {
  return {
    ...login,
    C: createHash("sha1").update(`${hostname()}${login.h}${login.p}${login.r}`).digest("hex"),
    d: homedir(),
    i: String(process.getuid?.() ?? 0),
    l: hostname(),
    L: hostname().replace(/\..*/, ""),
    u: localUser(),
  };
}

export function expand(text: string, tokens: Record<string, string>, place: string): string {
  return text.replace(/%(.?)/g, (_, letter: string) => {
    const value = letter === "%" ? "%" : tokens[letter];
    if (value !== undefined) return value;
    throw new SshError("config", `${place}: %${letter} is not a token here. Write %% for a percent sign.`);
  });
}

export function expandPath(text: string, tokens: Record<string, string>, place: string): string {
  const expandPart = (part: string, index: number): string => {
    const value = index % 2 === 0 ? expand(part, tokens, place) : process.env[part];
    if (value !== undefined) return value;
    throw new SshError("config", `${place}: the variable ${part} is not set. Set it, or correct that line.`);
  };
  return expandHome(
    text
      .split(/\$\{(\w+)\}/)
      .map(expandPart)
      .join(""),
  );
}
