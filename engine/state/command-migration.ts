// A state from 0.1.0 holds site commands as resources of @pulumi/command, with the key or password of their login.
// They become gpunode's own, so that none runs again, no secret stays, and the engine needs no other plugin.
import { type CommandOutputs, commandType, currentType, reveal } from "../../provider/properties";
import type { Deployment, Resource } from "./backend";

const pluginType = /command:(?:local|remote):Command(?=::|$)/;
const pluginProvider = "pulumi:providers:command";

export function hasPluginCommands(deployment: Deployment | undefined): boolean {
  return deployment?.resources?.some(({ type }) => type === pluginProvider) ?? false;
}

export function withOwnCommands(deployment: Deployment): Deployment {
  if (!hasPluginCommands(deployment)) return deployment;
  const resources = deployment.resources ?? [];
  const provider = resources.find(({ type }) => type === currentType)?.provider;
  const renamed = (urns: string[] | null = []): string[] =>
    (urns ?? []).map((urn) => urn.replace(pluginType, commandType));
  const migrated = resources.flatMap((resource): Resource[] => {
    const { urn, type, id, parent, inputs, initErrors } = resource;
    const dependencies = renamed(resource.dependencies);
    if (type === pluginProvider) return [];
    if (!pluginType.test(type)) return [{ ...resource, dependencies }];
    if (resource.delete) return [];
    const outputs: CommandOutputs = {
      ran: initErrors?.length ? [] : (reveal(inputs?.triggers ?? []) as string[]),
    };
    const own = urn.replace(pluginType, commandType);
    return [{ urn: own, type: commandType, custom: true, id, parent, provider, dependencies, outputs }];
  });
  return { ...deployment, resources: migrated };
}
