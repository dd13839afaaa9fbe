/** The variables that take apt, git, curl and wget through a proxy. They may hold its password. */
export function proxyEnvironment(proxy: string | undefined): Record<string, string> {
  if (proxy === undefined) return {};
  const url = new URL(proxy);
  const [user, ...password] = process.env.GPUNODE_PROXY_AUTH?.split(":") ?? [];
  if (user) {
    url.username = encodeURIComponent(user);
    url.password = encodeURIComponent(password.join(":"));
  }
  return { http_proxy: url.href, https_proxy: url.href };
}
