// The latest status, shared by the header, the counts in the navigation and the views.

import { events, get } from "./api.js";
import { debounced } from "./dom.js";
import { isKnown, isOperator } from "./session.js";

const POLL_MILLISECONDS = 30000;
const NOTICES = ["stale_save", "revived"];
const listeners = [];

export const counts = {};

export const STATES = {
  synced: ["Synced", "good", "check"],
  local: ["No remote", "", "disk"],
  ahead: ["Ahead", "accent", "sync"],
  behind: ["Behind", "accent", "sync"],
  diverged: ["Diverged", "accent", "sync"],
  offline: ["Offline", "warning", "alert"],
  paused: ["Paused", "warning", "pause"],
  held: ["On hold", "danger", "pause"],
  error: ["Sync failed", "danger", "alert"],
};

/** A stale save or a revived page, which is answered like a hold. */
export const isNotice = (problem) => NOTICES.includes(problem.code);

export function onStatus(listener) {
  listeners.push(listener);
}

export async function readStatus() {
  const [status, inbox] = await Promise.all([get("status"), isOperator() && get("inbox")]);
  const notices = status.problems.filter(isNotice).length;
  const single = status.held.filter((problem) => problem.code !== "mass_deletion").length;
  const isStopped = status.state === "held" || single < status.held.length;
  Object.assign(counts, {
    inbox: inbox?.notes?.length,
    proposals: status.proposals,
    conflicts: status.conflicts.length,
    holds: isOperator() ? single + notices + isStopped : 0,
    problems: status.problems.length - notices,
  });
  listeners.forEach((listener) => listener(status));
  return status;
}

export function watchStatus() {
  if (!isKnown()) return;
  const failed = () => listeners.forEach((listener) => listener({ state: "offline" }));
  const refresh = () => document.hidden || readStatus().catch(failed);
  events.addEventListener("write", debounced(refresh, 100));
  document.addEventListener("visibilitychange", refresh);
  setInterval(refresh, POLL_MILLISECONDS);
  refresh();
}
