/** A package that gpunode pins, and that apt would move all the same. */
export interface BeatenPin {
  name: string;
  /** The version that apt would install now. */
  candidate: string;
  /** That of the pinned version. */
  priority: string;
  /** The owner's files of pins that name it. */
  files: string[];
}

export interface AptFacts {
  /** The distribution's packages that a build needed, and that have been removed since. */
  lostPackages: string[];
  /** The SHA-256 of each keyring that may be that of NVIDIA's repository, by path. */
  keyrings: Record<string, string>;
  /** The URLs in apt's sources, with no trailing slash. A path may hold a token, so show only the host. */
  aptSources: string[];
  /** apt's files and folders that the login may not read. */
  closedApt?: string[];
  /** Whether the facts of apt were read again as root, so that nothing is missing from them. */
  isAptReadAsRoot?: boolean;
  beatenPins?: BeatenPin[];
  /** Files whose pins may beat gpunode's, where apt could not be asked. */
  unrankedPins?: string[];
}
