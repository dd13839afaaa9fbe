// Shell commands with which a lab node's owner uses apt and dpkg.
import type { Lab } from ".";

/** Leaves /tmp/NAME.deb. `fields` are more lines of its control file. */
export function buildPackage(name: string, { version = "1", fields = "", postinst = "true" } = {}): string {
  return `mkdir -p /tmp/${name}/DEBIAN
    printf 'Package: ${name}\\nVersion: ${version}\\nArchitecture: all\\nMaintainer: owner\\nDescription: x\\n${fields}' >/tmp/${name}/DEBIAN/control
    printf '#!/bin/sh\\n${postinst}\\n' >/tmp/${name}/DEBIAN/postinst; chmod 755 /tmp/${name}/DEBIAN/postinst
    dpkg-deb -Znone -b /tmp/${name} >/dev/null`;
}

/** As a DKMS module that no longer builds. */
export const halfConfigured = `${buildPackage("site-agent", { postinst: "exit 1" })}; ! dpkg -i /tmp/site-agent.deb`;

export const repositoryUrl = (lab: Lab): string => `${lab.repository.url}/debian12/x86_64`;
