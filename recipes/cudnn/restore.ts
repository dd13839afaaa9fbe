import { withVersion } from "../../model/typed";
import { constraintFor, hasOtherFramework, type Restoring, type Values } from "../restore";

export function restoreCudnn(node: Restoring): Values {
  const [pin, now] = [node.pins.cudnn, node.settings.cudnn];
  if (pin?.from === "archive") return {};
  const typed = now.from === "repository" ? now.version : now.from;
  // `auto` comes to none where no cuDNN fits.
  const wasAuto = node.wishes
    ? node.wishes.cudnn === "auto"
    : typed === "auto" && node.isLocked("cudnn", { from: "none" });
  const none = wasAuto && !node.exact.has("cudnn") ? "auto" : "none";
  const wish =
    pin?.from === "repository"
      ? constraintFor(node, "cudnn", pin.version, now.from === pin.from ? typed : undefined)
      : none;
  return wish === typed && !hasOtherFramework(node) ? {} : { cudnn: withVersion(node.typed("cudnn"), wish) };
}
