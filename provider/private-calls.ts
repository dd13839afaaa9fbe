// Calls between two of gpunode's processes, as JSON over a Unix socket. Only the operator can enter its folder.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { runFolder } from "../ssh/openssh/run-folder";

type Reply<Result> = { result: Result } | { error: string };

export interface CallServer {
  socket: string;
  close(): void;
}

/** It does not keep the process alive. */
export async function serveCalls<Call>(handle: (call: Call) => Promise<unknown>): Promise<CallServer> {
  const socket = path.join(runFolder(), randomBytes(4).toString("hex"));
  const server = createServer(async (message, response) => {
    const reply: Reply<unknown> = await (json(message) as Promise<Call>).then(handle).then(
      (result) => ({ result }),
      (error: Error) => ({ error: error.message }),
    );
    response.end(JSON.stringify(reply));
  });
  await once(server.listen(socket).unref(), "listening");
  return { socket, close: () => void server.close().closeAllConnections() };
}

/** It waits as long as the work takes, and throws what the other side threw. */
export async function call<Result>(socketPath: string, body: unknown): Promise<Result> {
  const sent = request({ socketPath, method: "POST", agent: false }).end(JSON.stringify(body));
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  const reply = (await json(response)) as Reply<Result>;
  if ("error" in reply) throw new Error(reply.error);
  return reply.result;
}
