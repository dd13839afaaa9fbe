import { partVersions } from "../stack";
import type { AppContext, AppKind } from "./app";
import { caffe } from "./caffe";
import { kaldi } from "./kaldi";
import { own } from "./own";
import type { AppChoice } from "./settings";

/** Each is called only with the options of its own kind, which `AppChoice` keeps together. */
export const kinds: Record<AppChoice["kind"], AppKind<AppChoice["options"]>> = { caffe, kaldi, own };

export function titleOf(app: { name: string; kind: AppChoice["kind"] }): string {
  return kinds[app.kind].title || app.name;
}

export function contextOf(stack: { os: string; cuda: { version: string } }): AppContext {
  return { ...Object.fromEntries(partVersions(stack)), os: stack.os, cuda: stack.cuda.version };
}
