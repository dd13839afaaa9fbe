// conda-forge has no `command` plugin. This stands in for it, after its source: a local Command appends its text to
// `interpreter`, by default `/bin/sh -c`, and fails with the output; new `triggers` replace it; any other new input
// runs `update`. A remote Command is only recorded.
const { execFile } = require("node:child_process");
const { isDeepStrictEqual, promisify } = require("node:util");
const { main } = require("@pulumi/pulumi/provider");

async function run(urn, inputs, text) {
  if (urn.includes("command:remote:")) return { ...inputs, stdout: "", stderr: "" };
  const [program, ...args] = inputs.interpreter ?? ["/bin/sh", "-c"];
  const { stdout, stderr } = await promisify(execFile)(program, [...args, text]);
  return { ...inputs, stdout: stdout.replace(/\n$/, ""), stderr: stderr.replace(/\n$/, "") };
}

const provider = {
  version: "1.2.1",
  create: async (urn, inputs) => ({ id: `${Date.now()}`, outs: await run(urn, inputs, inputs.create) }),
  update: async (_id, urn, _olds, news) => ({ outs: await run(urn, news, news.update ?? news.create) }),
  async diff(_id, _urn, olds, news) {
    const changed = Object.keys(news).filter((key) => !isDeepStrictEqual(olds[key], news[key]));
    return { changes: changed.length > 0, replaces: changed.filter((key) => key === "triggers") };
  },
};
main(provider, process.argv.slice(2));

const engine = process.ppid;
require("node:timers").setInterval(() => process.ppid === engine || process.exit(1), 250);
