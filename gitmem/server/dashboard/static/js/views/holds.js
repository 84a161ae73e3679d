// What gitmem would not decide alone.

import { change, deleteFile, report } from "../actions.js";
import { h } from "../dom.js";
import { isPage, plural } from "../format.js";
import { isNotice, readStatus, stoppedSyncs } from "../health.js";
import { href } from "../router.js";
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
  const status = await readStatus();
  const { held, problems, held_versions: versions } = status;
  const vanished = held.filter((problem) => problem.code === "mass_deletion");
  const refused = held.filter((problem) => problem.code !== "mass_deletion");
  const notices = problems.filter(isNotice);
  const boxes = [
    ...stoppedSyncs(status).map(stoppedSync),
    vanished.length > 0 && (await massDeletion(vanished)),
    notices.length > 0 && box("Saves to check", await inParts(notices, noticeRow)),
    refused.length > 0 &&
      box(
        "Files that stay uncommitted until they are mended",
        await problemRows(refused, (problem) => remedies(problem, versions[problem.path])),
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

function stoppedSync({ source, last_error: error }) {
  const answers = (SYNC_ANSWERS[error.code] ?? []).map(([option, verb, consequence]) =>
    confirmed(verb, consequence, () => change("sync", { [option]: true }, "Synced.")),
  );
  const title = source ? `Sync has stopped for ${source}` : "Sync has stopped";
  return box([h("h2.grow", title), answers], h("p.padded", errorText(error)));
}

async function massDeletion(problems) {
  const files = plural(problems.length, "file");
  const listed = { if_paths: problems.map(({ path }) => path) };
  const header = [
    h("h2.grow", `${files} vanished or were emptied at once`),
    confirmed("Confirm the deletion", `${files} leave every machine.`, () =>
      change("holds/confirm", listed, "Deletion confirmed."),
    ),
    button("Restore them", () => change("holds/restore", listed, `${files} restored.`), {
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

/** `version` is given for a file that is held for what it contains. */
function remedies(problem, version) {
  const { path } = problem;
  const remove = () => report(deleteFile({ path, version }), "File deleted.");
  const consequence = `${path} is deleted. What it has gained since its last commit is lost for good.`;
  return [
    version && isPage(path) && button("Edit", href("edit", path), { look: "little primary" }),
    version && confirmed("Delete", consequence, remove),
    allowance(problem),
  ];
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
