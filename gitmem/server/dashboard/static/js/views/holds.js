// What gitmem would not decide alone.

import { change } from "../actions.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { isNotice, readStatus } from "../health.js";
import { box, heading, inParts, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { ask } from "../ui/forms.js";
import { errorText, pathLink } from "../ui/labels.js";
import { problemRows } from "../ui/problems.js";
import { blank } from "../ui/states.js";

const SYNC_ANSWERS = {
  unrelated_history: [
    ["join", "Join", "Both histories are merged, and every page of each is kept."],
  ],
  remote_rewritten: [
    [
      "adopt",
      "Adopt the remote",
      "This machine takes the remote's history, and replays its unpushed work on it.",
    ],
    ["republish", "Republish ours", "The remote's history is replaced by this machine's."],
  ],
  secret_detected: [
    ["squash", "Squash", "The unpushed commits become one, without what was since removed."],
  ],
};
const NOTICES = {
  stale_save: "A save undid lines that had just arrived by sync.",
  revived: "Edits made at the same time brought back deleted text, or could not all keep their place.",
};

export default async function holds() {
  const { held, problems, state, last_error: error } = await readStatus();
  const vanished = held.filter((problem) => problem.code === "mass_deletion");
  const refused = held.filter((problem) => problem.code !== "mass_deletion");
  const notices = problems.filter(isNotice);
  const boxes = [
    state === "held" && error && !vanished.length && stoppedSync(error),
    vanished.length > 0 && (await massDeletion(vanished)),
    notices.length > 0 && box("Saves to check", await inParts(notices, noticeRow)),
    refused.length > 0 &&
      box(
        "Files that stay uncommitted until they are mended on disk",
        await problemRows(refused, allowance),
      ),
  ].filter(Boolean);
  return h(
    ".stack",
    heading("Holds", "Changes that look like accidents wait here. Everything else goes on."),
    boxes.length
      ? boxes
      : box(
          null,
          blank(
            "check",
            "Nothing is on hold",
            "A mass deletion, a secret or a rewritten remote would show here.",
          ),
        ),
  );
}

function confirmed(verb, consequence, submit) {
  const open = () => ask({ title: `${verb}?`, verb, look: "danger", submit }, h("p", consequence));
  return button(verb, open, { look: "little danger" });
}

function stoppedSync(error) {
  const answers = (SYNC_ANSWERS[error.code] ?? []).map(([option, verb, consequence]) =>
    confirmed(verb, consequence, () => change("sync", { [option]: true }, "Synced.")),
  );
  return box([h("h2.grow", "Sync has stopped"), answers], h("p.padded", errorText(error)));
}

async function massDeletion(problems) {
  const files = plural(problems.length, "file");
  const header = [
    h("h2.grow", `${files} vanished or were emptied at once`),
    confirmed("Confirm the deletion", `${files} leave every machine.`, () =>
      change("holds/confirm", {}, "Deletion confirmed."),
    ),
    button("Restore them", () => change("holds/restore", {}, `${files} restored.`), {
      look: "little primary",
    }),
  ];
  return box(header, await inParts(problems, ({ path }) => h(".row", h("span.mono", path)), 8));
}

function noticeRow({ path, code }) {
  const actions = [
    button("Keep as it is", () => change("holds/confirm", { path }, "Kept."), { look: "little" }),
    code === "stale_save" &&
      button("Restore the lines", () => change("holds/restore", { path }, "Lines restored."), {
        look: "little primary",
      }),
  ];
  return item(
    { icon: "alert", tone: "warning", actions },
    h("div", pathLink(path)),
    h("p", NOTICES[code]),
  );
}

function allowance({ message }) {
  const fingerprint = message.match(/secrets allow ([0-9a-f]{16})/)?.[1];
  const allow = () => change("secrets/allow", { fingerprint }, "Match allowed.");
  return (
    fingerprint &&
    confirmed(
      "Allow this match",
      "If it is a real secret, everyone who can clone will have it.",
      allow,
    )
  );
}
