import { Pool } from "../ssh/pool";
import { runFolder } from "../ssh/run-folder";

let pool: Pool | undefined;

/** The logins of a Pulumi program. They stay open until it ends, since the provider and site commands use them too. */
export function programPool(): Pool {
  return (pool ??= new Pool(undefined, runFolder()));
}
