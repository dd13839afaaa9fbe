import { runFolder } from "../ssh/openssh/run-folder";
import { Pool } from "../ssh/pool";

let pool: Pool | undefined;

/** The logins of a Pulumi program. They stay open until it ends, since the provider and site commands use them too. */
export function programPool(): Pool {
  return (pool ??= new Pool(undefined, runFolder()));
}
