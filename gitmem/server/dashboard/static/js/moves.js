// An old address leads to the place where its file is now.

import { getAbout, getCard } from "./api.js";
import { moveDraft } from "./drafts.js";
import { current, href } from "./router.js";
import { skeleton } from "./ui/states.js";
import { toast } from "./ui/toasts.js";

/** The last change to a path, and `moved_to`. Nothing if it never held a file. */
export function lastTrace(path) {
  return getAbout("history", path, { limit: 1 }).catch((error) => {
    if (error.status !== 404) throw error;
  });
}

/**
 * Shows this view for the new path, and takes any draft along. It gives what to show meanwhile, or
 * nothing if the file was not moved, or if the editor must stay here for its draft.
 */
export function followMove(path, trace) {
  const { view, path: shown, query } = current();
  if (!trace?.moved_to || shown !== path) return null;
  const hasFollowed = moveDraft(`edit:${path}`, `edit:${trace.moved_to}`);
  if (!hasFollowed && view === "edit") return null;
  toast(`${path} has moved to ${trace.moved_to}.`);
  location.replace(href(view, trace.moved_to, query));
  return skeleton();
}

/** The `{ path, version }` that stands now for the file that once had this path. */
export async function presentOf(path) {
  const [{ versions, moved_to }, card] = await Promise.all([
    getAbout("history", path, { limit: 20 }),
    getCard(path),
  ]);
  return moved_to ? presentOf(moved_to) : { path, version: versionNow(path, card, versions) };
}

/** An attachment has no card. The version of a file that is gone is "". */
export function versionNow(path, card, versions) {
  return card?.version ?? versions.find((each) => each.path === path)?.version ?? "";
}
