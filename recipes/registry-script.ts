import { libraries } from ".";

/** The text of recipes/registry.sh, by which the scripts on a node know the recipes' libraries. */
export function registryScript(): string {
  const linked = libraries.map(({ name, library }) => ({ name, file: library.libraries[0] }));
  const prefixes = libraries.flatMap(({ library }) => [...library.libraries, ...library.headers]);
  const starts = ["cuda", "openblas", ...linked.map((it) => it.file)];
  const letters = [0, 1, 2].map((index) => `[${[...new Set(starts.map((it) => it[index]))].join("")}]`);
  const headers = libraries.flatMap(({ name, library: { version } }) =>
    version ? [name, version.header, version.macros] : [],
  );
  const openedByName = libraries.flatMap(({ library }) => library.openedByName ?? []);
  const nodesCopies = libraries.flatMap(({ library }) => (library.allowsNodesCopy ? library.libraries : []));
  return `#!/bin/sh
# \`npm run generate\` writes this from the recipes in index.ts.
# shellcheck disable=SC2034

# A regular expression for the start of their files' names, without "lib". It finds their packages too.
library_prefixes='${[...new Set(prefixes)].join("|")}'
# A pattern that matches at least the libraries of these, of CUDA and of OpenBLAS.
library_glob='lib${letters.join("")}*.so*'
# Three words for each: its name, the header that has its version, and the macros there.
library_headers='${headers.join(" ")}'
# The start of the names, without "lib", of the files that they open by name and the loader's cache cannot find.
library_opened_by_name='${openedByName.join(" ")}'
# The libraries, without "lib", that an app may load from the node where the generation has none.
library_nodes_copies='${nodesCopies.join(" ")}'

# library_of FILE_NAME: sets $library_name to the recipe whose main library that is, or fails.
library_of() {
  case $1 in
${linked.map(({ name, file }) => `    lib${file}.so*) library_name=${name} ;;\n`).join("")}    *) return 1 ;;
  esac
}
`;
}
