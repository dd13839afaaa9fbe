import * as path from "node:path";
import type { Package } from "./deb";
import { majorOf } from "./releases";
import { rename, split, type Tree } from "./tree";

/** TensorRT 10's packages. Those with libraries are named for the major, and only the version tells the CUDA. */
export function tensorrtPackages(release: string, cuda: string, files: Tree): Package[] {
  const [version, major] = [`${release}-1+cuda${cuda}`, majorOf(release)];
  const parts = split(files, {
    pluginHeaders: /NvInferPlugin\.h$/,
    headers: /NvInfer.*\.h$/,
    pluginDev: /libnvinfer_plugin\.so$/,
    plugin: /libnvinfer_plugin/,
    parserDev: /NvOnnx|libnvonnxparser\.so$/,
    parser: /libnvonnxparser/,
    dev: /libnvinfer\.so$/,
    runtime: /libnvinfer/,
  });
  const pack = (name: string, tree: Tree, ...needs: string[]): Package => ({
    name,
    version,
    depends: needs.map((it) => `${it} (= ${version})`),
    files: rename(tree, (it) => `usr/${path.dirname(it)}/x86_64-linux-gnu/${path.basename(it)}`),
  });
  const [runtime, plugin, parser] = [
    `libnvinfer${major}`,
    `libnvinfer-plugin${major}`,
    `libnvonnxparsers${major}`,
  ];
  return [
    pack(runtime, parts.runtime),
    pack(plugin, parts.plugin, runtime),
    pack(parser, parts.parser, runtime),
    pack("libnvinfer-headers-dev", parts.headers),
    pack("libnvinfer-headers-plugin-dev", parts.pluginHeaders, "libnvinfer-headers-dev"),
    pack("libnvinfer-dev", parts.dev, runtime, "libnvinfer-headers-dev"),
    pack("libnvinfer-plugin-dev", parts.pluginDev, plugin, "libnvinfer-headers-plugin-dev"),
    pack("libnvonnxparsers-dev", parts.parserDev, parser, "libnvinfer-dev"),
  ];
}
