// Clashes between two machines, side by side. With a copy's path, its merge by hand.

import { asShown, change } from "../actions.js";
import { get, post } from "../api.js";
import { compareTexts } from "../diff/rows.js";
import { diffTable } from "../diff/table.js";
import { fill, h } from "../dom.js";
import { dropDraft, keepDraft, readDraft } from "../drafts.js";
import { editor, onSaveKey, setText } from "../editor/editor.js";
import { staleNotice } from "../editor/stale.js";
import { originOf, stored, workbench } from "../editor/workbench.js";
import { isPage } from "../format.js";
import { go, href, reload } from "../router.js";
import { banner, box, heading, inParts } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { actor, pathLink, time } from "../ui/labels.js";
import { blank } from "../ui/states.js";
import { toastWritten } from "../ui/toasts.js";
import { unsaved } from "../ui/unsaved.js";

const LITTLE = { look: "little" };

export default async function conflicts({ path }) {
  if (path) return byHand(path);
  const { conflicts } = await get("conflicts", { details: true });
  return h(
    ".stack",
    heading(
      "Conflicts",
      "Two machines changed the same lines. Both versions are kept until you choose.",
    ),
    unsaved(["conflict"]),
    conflicts.length
      ? await inParts(conflicts, card, 20)
      : box(null, blank("fork", "No conflicts", "Every change so far has merged on its own.")),
  );
}

function card({ path, current, copy }) {
  const keeper = (label, keep) => {
    const body = { path: copy.path, keep, if_version: current?.version ?? "" };
    return button(label, () => change("resolve", body, "Conflict resolved."), { look: "little" });
  };
  const isText = copy.text !== null && current?.text !== null;
  const header = [
    h("h2.grow", pathLink(path)),
    h(
      ".inline",
      keeper("Keep both", "both"),
      isText &&
        isPage(path) &&
        button("Merge by hand", href("conflicts", copy.path), { icon: "pencil", look: "little" }),
    ),
  ];
  return box(
    header,
    h(
      ".sides",
      side("Current", current, keeper("Keep current", "current")),
      side("Copy", copy, keeper("Keep copy", "copy")),
    ),
    isText
      ? diffTable(compareTexts(current?.text ?? "", copy.text), { split: true, look: "rivals" })
      : h("p.padded.muted", "These files are not text. Open each to compare them."),
  );
}

function side(label, version, action) {
  const title = version
    ? h("a.name", { href: pathLink(version.path).hash }, label)
    : h("strong", "Deleted");
  const byline = version?.actor && h(".meta", actor(version.actor), time(version.time));
  return h(".inline", h(".grow", title, byline), action);
}

async function byHand(copyPath) {
  const name = `conflict:${copyPath}`;
  const found = await get("conflicts", { path: copyPath, details: true }).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (!found) return settledElsewhere(copyPath, name);
  const { path, current, copy } = found.conflicts[0];
  const draft = readDraft(name);
  let origin = draft ? { base: draft.base ?? "", version: draft.version } : originOf(current);
  const { text } = draft ?? (await post("merge", { path, current: origin.base, edited: copy.text }));
  const keep = () => keepDraft(name, { ...origin, text: area.value });
  const { node, area } = editor({ text, path: () => path, oninput: keep });
  const resolve = async () => {
    const body = { path: copy.path, text: area.value, if_version: origin.version ?? "" };
    const written = await asShown(post("resolve", body));
    dropDraft(name);
    toastWritten(written, "Conflict resolved.");
    go(href("conflicts"));
  };
  const startOver = () => {
    dropDraft(name);
    reload();
  };
  const adopt = (text, message) => {
    origin = originOf(current);
    setText(area, text);
    fill(notice, message);
  };
  const overwrite = () => {
    origin = originOf(current);
    return resolve();
  };
  const notice = h(
    ".region",
    origin.version === current?.version
      ? banner("accent", "Keep the lines you want, and delete the markers.")
      : staleNotice({ base: origin.base, page: current, area, adopt, overwrite }),
  );
  if (draft) notice.querySelector(".banner").append(button("Start over", startOver, LITTLE));
  const resolver = button("Resolve", resolve, { look: "primary" });
  onSaveKey(node, () => resolver.click());
  return h(
    ".stack.wide",
    heading("Merge by hand", pathLink(path), button("Close", href("conflicts")), resolver),
    notice,
    node,
  );
}

/** A merge that was begun goes on as an edit of the page. */
async function settledElsewhere(copyPath, name) {
  const path = copyPath.replace(/\.conflict-[0-9a-f]+(?=\.\w+$)/, "");
  if (!readDraft(name)) {
    const open = button("Open the page", href("page", path));
    const state = blank("check", "No conflict here", "It may have been resolved already.", open);
    return h(".stack", heading("Merge by hand"), box(null, state));
  }
  const text = "This conflict was resolved elsewhere. You can still save your merge as an edit.";
  return h(".stack.wide", banner("warning", text), workbench(path, await stored(path), { name }));
}
