import { Command, CommanderError } from "commander";
import { declare } from "./commands";
import { examplesText } from "./commands/examples";
import { report, wantsJson } from "./print/failure";
import { plain } from "./print/output";

/** Runs one command line, and returns its exit code. */
export async function main(argv: string[]): Promise<number> {
  let code = 0;
  const program = new Command("gpunode")
    .description("Pinned NVIDIA driver, CUDA, cuDNN and OpenBLAS on your GPU servers, verified on the GPU.")
    .version((require("gpunode/package.json") as { version: string }).version)
    .addHelpText("before", () => examplesText("gpunode"))
    .showHelpAfterError("Add --help for the commands and their options.")
    .configureOutput({ outputError: (text, write) => write(plain(text)) })
    .exitOverride();
  declare(program, (result) => (code = result));
  program.addHelpText(
    "after",
    "\nExit codes: 0 success; 1 a finding, a failure or an unreachable node; 2 bad input or a request that cannot be met.",
  );
  try {
    await program.parseAsync(argv, { from: "user" });
    return code;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    return report(error, wantsJson(argv));
  }
}

/** Runs this process's command line, and ends the process. */
export async function start(): Promise<void> {
  const argv = process.argv.slice(2);
  const streams = [process.stdout, process.stderr];
  const exit = async (code: number): Promise<void> => {
    await Promise.all(streams.map((stream) => new Promise((flushed) => stream.write("", flushed))));
    process.exit(code);
  };
  let unwritten = false;
  for (const stream of streams) {
    // A reader that has left, as `head` does, must not stop work on the nodes.
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code === "EPIPE" || unwritten) return;
      unwritten = true;
      process.stderr.write(`The output could not be written (${error.code}).\n`);
      process.on("exit", (code) => (process.exitCode = code || 1));
    });
  }
  process.on("uncaughtException", (error) => void exit(report(error, wantsJson(argv))));
  await exit(await main(argv));
}
