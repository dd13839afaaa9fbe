// ssh2's index loads its server, its key generator and its HTTP agents, and with them Node.js's http and tls.
// That is a third of its time to load, and gpunode uses none of them.
import Module from "node:module";

const index = /[\\/]ssh2[\\/]lib[\\/]index\.js$/;
const unused = ["./http-agents.js", "./server.js", "./keygen.js"];

/** Leaves those out of what the index exports. It must come before ssh2 does. */
export function dropUnusedSsh2(): void {
  const original = Module.prototype.require;
  Module.prototype.require = function (this: Module, id: string): unknown {
    return unused.includes(id) && index.test(this.filename) ? {} : original.call(this, id);
  };
}
