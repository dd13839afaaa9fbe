/** The parts of a path that say which repository or package it is. Any other part may be a token. */
const TELLING_PART =
  /^(?:|compute|cuda|repos|machine-learning|dists|stable|(?:lib)?nvidia(?:-[a-z]{1,12}){0,3}|[a-z-]{3,12}\d{1,4}|x86_64|amd64|arm64|sbsa|ppc64le|(?:In)?Release|Packages(?:\.\w\w)?|[\w.+~-]{1,100}\.(?:deb|rpm))$/;

function shortAddress(address: string): string {
  const [, rest = "", closing = ""] =
    /^(.*?)([:,.]?)$/s.exec(address.slice(address.lastIndexOf("@") + 1)) ?? [];
  const [host = "", ...path] = (rest.split(/[?#]/, 1)[0] ?? "").split("/", 12);
  // What does not look like a host is the start of a login that was wrapped.
  const isHost = /^[\w.-]{0,100}(?::\d{1,5})?$/.test(host) && (path.length > 0 || host.includes("."));
  return isHost ? [host, ...path.map((it) => (TELLING_PART.test(it) ? it : "…"))].join("/") + closing : "…";
}

/** The text without the logins, queries and tokens of its URLs, even where a line break cuts one. */
export function redacted(text: string): string {
  return text
    .replace(/:\/\/(\S+)/g, (_, found: string) => {
      // A quote mark or an escaped line end closes an address, unless it is in the password.
      const login = found.lastIndexOf("@") + 1;
      const end = login + found.slice(login).search(/["'`‘’“”<>)\\]|$/);
      return `://${shortAddress(found.slice(0, end))}${redactedRest(found.slice(end))}`;
    })
    .replace(/(?<!\S)[^\s@]{1,300}@(?=[\w.-]{1,100}(?::\d{1,5})?\/)/g, "…@")
    .replace(/(token|password|passwd|secret|signature|sig|credential|api_?key|auth)=[^\s&]+/gi, "$1=…");
}

/** What follows an address with no space between may hold a second one. */
function redactedRest(rest: string): string {
  const second = rest.indexOf("://");
  return second < 0 ? rest : `${rest.slice(0, second)}://…`;
}
