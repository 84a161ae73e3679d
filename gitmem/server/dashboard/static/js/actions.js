// Changes to a page that more than one view offers.

import { encodePath, post, request } from "./api.js";
import { h } from "./dom.js";
import { folderOf, short } from "./format.js";
import { go, href, reload } from "./router.js";
import { ask, field, input } from "./ui/forms.js";
import { toastWritten } from "./ui/toasts.js";

/**
 * Posts a change, says how it went, and shows the view again. `body` names the version or the list
 * that was on screen, so that the server can refuse a change to anything else.
 */
export async function change(route, body, message, undo) {
  return report(post(route, body), message, undo);
}

/** As `change`, for any request that is under way. */
export async function report(sending, message, undo) {
  const written = await asShown(sending);
  toastWritten(written, message, undo && (() => undo(written)));
  reload();
  return written;
}

/** Waits for a request. If it is refused as stale, the view is drawn afresh before it throws. */
export async function asShown(sending) {
  try {
    return await sending;
  } catch (error) {
    if (error.isStale) {
      error.hint = "this is how it stands now; try again if you still want to";
      document.querySelectorAll("dialog.passing").forEach((dialog) => dialog.close());
      reload();
    }
    throw error;
  }
}

export function restore(path) {
  return change("restore", { path }, "Page restored.");
}

export function retract(path) {
  return change("retract", { path }, "Page retracted.", undoChange);
}

export function pin(path) {
  return change("pin", { path }, "Page pinned: human trust and top importance.", undoChange);
}

export function revert(path, commit) {
  return change("revert", { path, when: commit }, `Reverted to ${short(commit)}.`, undoChange);
}

function undoChange({ path, commit }) {
  return change("revert", { path, when: `${commit}~1` }, "Undone.");
}

export function askToDelete({ path, version }) {
  const submit = async ({ message }) => {
    const options = { query: { message }, headers: { "If-Match": `"${version}"` } };
    const written = await request("DELETE", `pages/${encodePath(path)}`, options);
    toastWritten(written, "Page deleted.", () => restore(path));
    if (written.changed) go(href("pages", folderOf(path)));
  };
  ask(
    { title: "Delete this page?", verb: "Delete", look: "danger", submit },
    h("p", h("strong", path), " leaves every machine. Its history stays, so it can be restored."),
    field("Reason (optional)", input("message")),
  );
}

export function askToMove({ path }) {
  const submit = async ({ to }) => {
    const written = await post("mv", { path, to });
    toastWritten(written, "Page moved.");
    if (written.changed) go(href("page", written.path));
  };
  ask(
    { title: "Move or rename", verb: "Move", submit },
    field("New path", input("to", { value: path, required: true }), "Links to it are updated."),
  );
}
