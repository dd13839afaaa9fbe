import { withVersion } from "../../model/typed";
import { constraintFor, hasOtherFramework, type Restoring, type Values } from "../restore";

export function restoreCudnn(node: Restoring): Values {
  const [pin, now] = [node.pins.cudnn, node.settings.cudnn];
  if (pin?.from === "archive") return {};
  const typed = now.from === "repository" ? now.version : now.from;
  // `auto` resolves to none where no cuDNN fits.
  const wasAuto = node.earlier
    ? node.earlier.cudnn === "auto"
    : typed === "auto" && node.isLocked("cudnn", { from: "none" });
  const none = wasAuto && !node.exact.has("cudnn") ? "auto" : "none";
  const requested =
    pin?.from === "repository"
      ? constraintFor(node, "cudnn", pin.version, now.from === pin.from ? typed : undefined)
      : none;
  return requested === typed && !hasOtherFramework(node)
    ? {}
    : { cudnn: withVersion(node.typed("cudnn"), requested) };
}
