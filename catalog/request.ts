import { type Framework, parseFramework } from "./frameworks";
import { repositoryDistro } from "./os";
import { Refusal, type RequirementField, type Requirements } from "./requirements";
import { compareVersions, isDotted, isVersionConstraint } from "./version";

/** Requirements that have been validated, with their defaults filled in. */
export interface Request extends Omit<Requirements, "framework"> {
  cuda: string;
  cudnn: string;
  driver: string;
  packaged: boolean;
  framework?: Framework;
}

function readVersion(
  field: RequirementField,
  text: string | undefined,
  example: string,
  word?: string,
): string {
  if (text === undefined) return "auto";
  if (text === word || isVersionConstraint(text)) return text;
  throw new Refusal(
    field,
    `${JSON.stringify(text)} is not a version.`,
    `Set \`${field}\` to a version such as \`${example}\`, a semver range${word ? `, \`${word}\`` : ""} or \`auto\`.`,
  );
}

export function readWish(wish: Requirements): Request {
  if (wish.cards.length === 0) {
    throw new Refusal(
      "gpu",
      "There is no NVIDIA card to resolve for.",
      "Name a card, or check that `lspci` shows one.",
    );
  }
  for (const { name, computeCapability } of wish.cards) {
    if (/^[1-9]\d?\.\d$/.test(computeCapability)) continue;
    const reason = `${JSON.stringify(computeCapability)}, given for ${name}, is not a compute capability.`;
    throw new Refusal("gpu", reason, "Write it like `8.6`.");
  }
  if (wish.os !== undefined && !wish.offer?.cuda && !/^[a-z][a-z-]*\d+$/.test(repositoryDistro(wish.os))) {
    const reason = `${JSON.stringify(wish.os)} is not an OS with its version.`;
    throw new Refusal("os", reason, "Write it like `ubuntu22.04` or `debian12`.");
  }
  if (wish.installedDriver !== undefined && !isDotted(wish.installedDriver)) {
    const reason = `The installed driver's version, ${JSON.stringify(wish.installedDriver)}, cannot be read.`;
    throw new Refusal("driver", reason, "It should look like `550.54.15`.");
  }
  return {
    ...wish,
    // In a fixed order, so that the answer does not depend on which slot holds which card.
    cards: wish.cards.toSorted(
      (a, b) =>
        compareVersions(a.computeCapability, b.computeCapability) || a.name.localeCompare(b.name, "en"),
    ),
    cuda: readVersion("cuda", wish.cuda, "12.8"),
    cudnn: readVersion("cudnn", wish.cudnn, "9", "none"),
    driver: readVersion("driver", wish.driver, "580", "keep"),
    packaged: wish.packaged ?? wish.offer?.cuda === undefined,
    framework: wish.framework === undefined ? undefined : parseFramework(wish.framework),
  };
}
