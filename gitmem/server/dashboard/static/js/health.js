// The latest status, shared by the header, the counts in the navigation and the views.

import { events, get } from "./api.js";
import { debounced } from "./dom.js";
import { current } from "./router.js";
import { isKnown, isOperator } from "./session.js";

const POLL_MILLISECONDS = 30000;
/** While the status view is open. */
const WATCHED_MILLISECONDS = 5000;
const NOTICES = ["stale_save", "revived"];
const listeners = new Map();
let latest;
let readAt = 0;

export const counts = {};

export const STATES = {
  synced: ["Synced", "good", "check"],
  local: ["No remote", "", "disk"],
  ahead: ["Ahead", "accent", "sync"],
  behind: ["Behind", "accent", "sync"],
  diverged: ["Diverged", "accent", "sync"],
  offline: ["Remote offline", "warning", "alert"],
  paused: ["Paused", "warning", "pause"],
  held: ["On hold", "danger", "pause"],
  error: ["Sync failed", "danger", "alert"],
  unknown: ["Status unknown", "danger", "alert"],
  unreachable: ["Server unreachable", "danger", "close"],
};

/** A stale save or a revived page, which is answered like a hold. */
export const isNotice = (problem) => NOTICES.includes(problem.code);

/** The shared repository, which has no `source`, and then each private source and mount. */
const repositoriesOf = (status) => [status, ...(status.repositories ?? [])];

/** The repository that is worst off. `STATES` goes from best to worst. */
export function worstOf(status) {
  const rank = ({ state }) => Object.keys(STATES).indexOf(state);
  // A private source needs no remote, so its having none is no news.
  const telling = repositoriesOf(status).filter((each) => !each.source || each.state !== "local");
  return telling.reduce((worst, each) => (rank(each) > rank(worst) ? each : worst));
}

/** Those that wait for an answer, other than to a mass deletion. */
export function stoppedSyncs(status) {
  const hasDeletion = status.held.some((problem) => problem.code === "mass_deletion");
  return repositoriesOf(status).filter(
    ({ state, last_error: error }) =>
      state === "held" && error && !(hasDeletion && error.code === "held"),
  );
}

/** `listener` is given each status, or `{ state, error }` if none came. A `name` has only one. */
export function onStatus(listener, name = Symbol()) {
  listeners.set(name, listener);
}

function announce(status) {
  listeners.forEach((listener) => listener(status));
}

export async function readStatus() {
  const own = (latest = Symbol());
  readAt = Date.now();
  const [status, inbox] = await Promise.all([get("status"), isOperator() && get("inbox")]);
  const notices = status.problems.filter(isNotice).length;
  const single = status.held.filter((problem) => problem.code !== "mass_deletion").length;
  const stops = stoppedSyncs(status).length + (single < status.held.length);
  Object.assign(counts, {
    inbox: inbox?.notes?.length,
    proposals: status.proposals,
    conflicts: status.conflicts.length,
    holds: isOperator() ? single + notices + stops : 0,
    problems: status.problems.length - notices,
  });
  if (own === latest) announce(status);
  return status;
}

export function watchStatus() {
  if (!isKnown()) return;
  let waiting = 0;
  const failed = (error) => announce({ state: error.status ? "unknown" : "unreachable", error });
  const refresh = async () => {
    if (document.hidden) return;
    waiting += 1;
    await readStatus().catch(failed);
    waiting -= 1;
  };
  const poll = () => {
    const isDue = current().view === "status" || Date.now() - readAt >= POLL_MILLISECONDS;
    if (isDue && !waiting) refresh();
  };
  events.addEventListener("write", debounced(refresh, 100));
  document.addEventListener("visibilitychange", refresh);
  setInterval(poll, WATCHED_MILLISECONDS);
  refresh();
}
