// Changes to a page that more than one view offers.

import { encodePath, post, request } from "./api.js";
import { h } from "./dom.js";
import { moveDraft } from "./drafts.js";
import { folderOf, moment, short, withZone } from "./format.js";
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

// Each of these takes the page as it was shown. The version of one that is absent is "".

export function restore({ path, version }) {
  return change("restore", { path, if_version: version }, "Page restored.");
}

export function retract({ path, version }) {
  return change("retract", { path, if_version: version }, "Page retracted.", undoWritten);
}

export function pin({ path, version }) {
  const message = "Page pinned: human trust and top importance.";
  return change("pin", { path, if_version: version }, message, undoWritten);
}

export function revert({ path, version }, when) {
  const body = { path, when: withZone(when), if_version: version };
  return change("revert", body, `Reverted to ${moment(when)}.`, undoWritten);
}

/** Undoes what one commit did to a page. What came later stays, so it needs no version. */
export function undoChange(path, commit) {
  const body = { path, when: commit, change_only: true };
  return change("revert", body, `Undid ${short(commit)}.`, undoWritten);
}

/** The same for a write that has just been made: the Undo of its toast. */
export async function undoWritten({ paths, commit }) {
  for (const path of paths) {
    await change("revert", { path, when: commit, change_only: true }, "Undone.");
  }
}

export function deleteFile({ path, version }, message) {
  const options = { query: { message }, headers: { "If-Match": `"${version}"` } };
  return asShown(request("DELETE", `pages/${encodePath(path)}`, options));
}

export function askToDelete(page) {
  const submit = async ({ message }) => {
    const written = await deleteFile(page, message);
    toastWritten(written, "Page deleted.", written.paths?.length ? () => undoWritten(written) : null);
    if (written.changed) go(href("pages", folderOf(page.path)));
  };
  const fate = " leaves every machine. What was committed stays in history, and can be restored.";
  ask(
    { title: "Delete this page?", verb: "Delete", look: "danger", submit },
    h("p", h("strong", page.path), fate),
    field("Reason (optional)", input("message")),
  );
}

export function askToMove({ path, version }) {
  const submit = async ({ to }) => {
    const written = await asShown(post("mv", { path, to, if_version: version }));
    toastWritten(written, "Page moved.");
    if (!written.changed) return;
    moveDraft(`edit:${path}`, `edit:${written.path}`);
    go(href("page", written.path));
  };
  ask(
    { title: "Move or rename", verb: "Move", submit },
    field("New path", input("to", { value: path, required: true }), "Links to it are updated."),
  );
}
