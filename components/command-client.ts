// The process that @pulumi/command starts for a site command. See command-interpreter.ts.
import { call } from "../provider/private-calls";
import type { CommandCall } from "./command-interpreter";

const [socket = "", id = "", text = ""] = process.argv.slice(2);
call<string>(socket, { id, text } satisfies CommandCall).then(
  (printed) => process.stdout.write(printed),
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
