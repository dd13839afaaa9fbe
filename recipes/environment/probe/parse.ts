// What the probe reads of users' environment.
import type { EnvironmentFacts, Mention } from "../../../model/facts/environment";
import { firstWord, recordOf, type TaggedLines } from "../../../system/tagged-lines";

/** The system's come before the users', since messages name only the first few. */
function readMentions(lines: TaggedLines): Mention[] {
  const isOwn = (file: string): number => Number(!file.startsWith("/etc/"));
  return lines
    .words("mention")
    .map(([file = "", line, variable = "", place, folder = ""]) => ({
      file,
      line: Number(line),
      variable,
      isFirst: place === "first",
      folder,
    }))
    .sort((a, b) => isOwn(a.file) - isOwn(b.file));
}

export function readEnvironment(lines: TaggedLines): EnvironmentFacts {
  return {
    mentions: readMentions(lines),
    closedHomes: lines.all("closed-home"),
    versionLinks: recordOf(lines.all("version-link").map(firstWord)),
    libraryFolders: lines.all("library-folder"),
    environment: { block: lines.all("env-block"), problems: lines.all("env-problem") },
    closedEnvironmentFiles: lines.all("env-closed"),
    loginBlocks: lines.words("login-block").map(([place = "", what = ""]) => ({ place, what })),
  };
}
