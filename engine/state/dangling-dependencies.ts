// After a failure, the engine skips a resource and keeps its old dependencies, but still deletes one of those that has
// left the program: a removed node or site command. It then refuses its own state. Dependencies only order deletions,
// which change nothing on a node, so the dangling ones can go.
import type { Deployment } from "./backend";

export function isDanglingError(message: string): boolean {
  return /dependency .* refers to missing resource/.test(message);
}

export function withoutDanglingDependencies(deployment: Deployment): Deployment {
  const urns = new Set(deployment.resources?.map(({ urn }) => urn));
  const present = (list: string[] | null | undefined): string[] => (list ?? []).filter((it) => urns.has(it));
  const resources = deployment.resources?.map((resource) => ({
    ...resource,
    dependencies: present(resource.dependencies),
    propertyDependencies: Object.fromEntries(
      Object.entries(resource.propertyDependencies ?? {}).map(([name, list]) => [name, present(list)]),
    ),
  }));
  return { ...deployment, resources };
}

export function hasDanglingDependencies(deployment: Deployment | undefined): boolean {
  const urns = new Set(deployment?.resources?.map(({ urn }) => urn));
  return (
    deployment?.resources?.some(({ dependencies }) => dependencies?.some((it) => !urns.has(it))) ?? false
  );
}
