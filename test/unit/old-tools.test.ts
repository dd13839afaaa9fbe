// The lab's tools are Debian 12's, so no lab test would notice what Ubuntu 14.04's cannot do.
import fs from "node:fs";
import path from "node:path";
import { productScripts } from "../scripts";

const root = path.join(__dirname, "../..");
const scripts = productScripts();
const code = (file: string) => fs.readFileSync(path.join(root, file), "utf8").replace(/^\s*#.*/gm, "");

test.each([
  ["mawk 1.3.3 has no character classes", /\bawk [^'\n]*'[^']*\[\[:/, "awk '/[[:space:]]/'"],
  ["mawk 1.3.3 has no repeat counts", /\bawk [^'\n]*'[^']*\S\{\d+(,\d*)?\}/, "awk '/a{2}/'"],
  ["mawk 1.3.3 lacks it", /\b(gensub|strftime|systime|asort|nextfile)\b/, "print systime()"],
  ["coreutils 8.21 lacks it", /\brealpath |\b(head|tail|cut|comm) -z|\benv -C/, "realpath x"],
  ["ln 8.21 starts from where the old link leads", /\bln -(?=\w*r)\w*f/, "ln -sfnr a b"],
  ["util-linux 2.20 lacks it", /\b(flock[^|;\n]* -E|setsid -w|setpriv|runuser)\b/, "flock -n -E 3"],
  [
    "apt 1.0 lacks it",
    /--allow-(downgrades|change-held|remove-ess)|indextargets|--error-on/,
    "--error-on=any",
  ],
  ["dpkg 1.17 lacks it", /db:Status-(Status|Want|Eflag)/, "${db:Status-Want}"],
])("no script for nodes needs more than Ubuntu 14.04 has: %s", (_, pattern, example) => {
  expect(example).toMatch(pattern);
  expect(scripts).toContain("platform/linux/jobs/step.sh");
  expect(scripts.filter((it) => pattern.test(code(it)))).toEqual([]);
});
