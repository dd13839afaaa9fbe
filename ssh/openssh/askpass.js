// Hands ssh's question to gpunode, and prints the answer. ask-server.ts is the other end.
const { connect } = require("node:net");
const { setTimeout } = require("node:timers");

const hint = process.env.SSH_ASKPASS_PROMPT;
const socket = connect(process.env.GPUNODE_ASKPASS_SOCKET);
let answer = "";
socket.write(`${JSON.stringify({ prompt: process.argv[2], hint, asker: process.ppid })}\n`);
socket.setEncoding("utf8").on("data", (chunk) => (answer += chunk));
socket.on("error", () => undefined);
socket.on("close", () => {
  if (answer.endsWith("\n")) process.stdout.write(answer);
  // If this program failed, ssh would send an empty password. So it waits to be ended, or for sshd to hang up.
  else if (hint === undefined) setTimeout(() => process.exit(1), 120_000);
});
