// Empty, loading and failed.

import { ApiError } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "./buttons.js";
import { icon } from "./icons.js";
import { errorText } from "./labels.js";

const FAILURES = { 0: "No connection", 403: "Not allowed", 404: "Not found" };

export function blank(picture, title, text, ...actions) {
  const buttons = actions.some(Boolean) && h(".inline", actions);
  return h(".blank", icon(picture), h("h2", title), h("p", text), buttons);
}

export function skeleton() {
  const bars = Array.from({ length: 4 }, () => h("div"));
  return h(".skeleton", { role: "progressbar", "aria-label": "Loading" }, bars);
}

export function failure(error, retry) {
  if (!(error instanceof ApiError)) console.error(error);
  const again = button("Try again", () => retry(), { icon: "sync" });
  const node = blank("alert", FAILURES[error.status] ?? "That failed", errorText(error), again);
  node.role = "alert";
  return node;
}

/**
 * A part of a view that loads on its own, and again on `refresh()`. Only the latest answer is
 * shown, however the answers arrive. `ready` settles once the first is.
 */
export function region(load) {
  const node = h(".region.stack", skeleton());
  let latest;
  node.refresh = async () => {
    const own = (latest = Symbol());
    node.ariaBusy = "true";
    const content = await load().catch((error) => failure(error, node.refresh));
    if (own === latest) fill(node, content).ariaBusy = "false";
  };
  node.ready = node.refresh();
  return node;
}
