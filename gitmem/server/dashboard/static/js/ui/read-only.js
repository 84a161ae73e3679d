import { h } from "../dom.js";
import { box, pathHeading } from "./blocks.js";
import { button } from "./buttons.js";
import { blank } from "./states.js";

/** In place of an editor, for a path in a mount. */
export function readOnly(path, back) {
  const advice = "Change the page in the repository or folder that it comes from.";
  const state = blank("lock", "A mount is read-only", advice, button("Back to reading", back));
  return h(".stack", pathHeading(path), box(null, state));
}
