// Takes ssh's questions from askpass.js, over a socket in the private folder.
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { packageFile } from "../../system/package-file";

export interface Question {
  prompt: string;
  /** `confirm` wants a yes or a no, and `none` is a notice. */
  hint?: string;
  /** The id of the process that asks. */
  asker: number;
}

/** `env` leads ssh to it. Where `answer` fails, ssh gets no answer at all, so `fail` must end it. */
export function serveQuestions(
  socketPath: string,
  answer: (question: Question) => Promise<string>,
  fail: (error: unknown) => void,
): { env: NodeJS.ProcessEnv; close(): void } {
  const server = createServer((socket) => {
    const reply = async (line: string): Promise<void> => {
      socket.end(`${await answer(JSON.parse(line) as Question)}\n`);
    };
    createInterface(socket.unref())
      .on("error", () => undefined)
      .once("line", (line) => void reply(line).catch(fail));
  });
  server.on("error", fail).listen({ path: socketPath, exclusive: true }).unref();
  const env = {
    SSH_ASKPASS: packageFile("ssh/openssh/askpass.sh"),
    SSH_ASKPASS_REQUIRE: "force",
    GPUNODE_ASKPASS_NODE: process.execPath,
    GPUNODE_ASKPASS_SOCKET: socketPath,
  };
  return { env, close: () => void server.close() };
}
