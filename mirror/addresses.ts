// Keeps a node from reaching, through the controller, what only the controller can reach.
import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import { hostOf } from "./layout";

const own = new BlockList();
for (const range of ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "::/127", "fe80::/10", "fd00:ec2::/32"]) {
  const [address = "", bits] = range.split("/");
  own.addSubnet(address, Number(bits), isIP(address) === 6 ? "ipv6" : "ipv4");
}

/** Loopback or link-local. A cloud's metadata service is there, or for IPv6 on EC2 in fd00:ec2::/32. */
export function isOwnAddress(address: string): boolean {
  return own.check(address, isIP(address) === 6 ? "ipv6" : "ipv4");
}

/** Gives no address where this machine cannot resolve the name. */
export async function addressesOf({ hostname }: URL): Promise<string[]> {
  // curl and proxies answer these themselves.
  if (/(^|\.)localhost\.?$/.test(hostname)) return ["127.0.0.1"];
  const found = await lookup(hostname.replace(/^\[|\]$/g, ""), { all: true }).catch(() => []);
  return found.map((it) => it.address);
}

/** The hosts of the URLs in settings or a lock. A node's proxy is not a source. */
export function hostsIn(data: unknown): Set<string> {
  const text = JSON.stringify(data, (key, value: unknown) => (key === "proxy" ? undefined : value));
  return new Set((text.match(/https?:\/\/[^\s"\\]+/g) ?? []).flatMap((url) => hostOf(url) ?? []));
}
