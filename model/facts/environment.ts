/** A line in an administrator's or a user's file that sets up a CUDA. */
export interface Mention {
  file: string;
  line: number;
  /** `PATH`, `LD_LIBRARY_PATH`, `CUDA_HOME`, or `loader` in ld.so.conf. */
  variable: string;
  /** Whether the folder goes before what the variable held. */
  isFirst: boolean;
  /** As written, perhaps with a variable in it. */
  folder: string;
}

export interface EnvironmentFacts {
  /** Not read once gpunode has both the environment and /usr/local/cuda. */
  mentions?: Mention[];
  /** The homes in which the login could not look for mentions. */
  closedHomes?: string[];
  /** The id that each name in /opt/gpunode/versions leads to. */
  versionLinks?: Record<string, string>;
  /** The generations that have their folder for `libraryPath: auto`. */
  libraryFolders?: string[];
  /** gpunode's lines in /etc/environment, with only its own entries, and any problems with them. */
  environment: { block: string[]; problems?: string[] };
  /** gpunode's profile and loader files that exist, but that this login cannot read. */
  closedEnvironmentFiles?: string[];
  /** What keeps /etc/environment from reaching `ssh node command`: a variable that is set later, or a setting. */
  loginBlocks?: { place: string; what: string }[];
}
