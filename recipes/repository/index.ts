import { repositoryPin, type RepositoryPin } from "../../model/packages";
import type { Recipe } from "../recipe";
import { addRepository } from "./install";
import { repositoryKey, type RepositorySetting } from "./schema";

export interface RepositoryInput {
  /** Where NVIDIA's packages come from: NVIDIA (the default), a mirror, or a .deb that adds a repository. */
  repository?: "nvidia" | { url: string; key: string } | { package: string; sha256?: string; key?: string };
}

export const repository: Recipe<RepositoryInput, RepositorySetting, RepositoryPin> = {
  name: "repository",
  title: "Repository",
  scope: "host",
  keys: (baseDir) => ({
    repository: repositoryKey(baseDir).describe("nvidia (default), a mirror {url, key}, or {package}."),
  }),
  default: { setting: { kind: "nvidia" }, text: "nvidia" },
  pin: repositoryPin,
  packages: () => [],
  tasks: [addRepository],
};
