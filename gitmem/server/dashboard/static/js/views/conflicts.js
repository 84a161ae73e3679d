// Clashes between two machines, side by side. With a copy's path, its merge by hand.

import { change } from "../actions.js";
import { get, post } from "../api.js";
import { compareTexts } from "../diff/rows.js";
import { diffTable } from "../diff/table.js";
import { h } from "../dom.js";
import { dropDraft, keepDraft, readDraft } from "../drafts.js";
import { editor, onSaveKey } from "../editor/editor.js";
import { isPage } from "../format.js";
import { go, href, reload } from "../router.js";
import { banner, box, heading, inParts } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { actor, pathLink, time } from "../ui/labels.js";
import { blank } from "../ui/states.js";
import { toastWritten } from "../ui/toasts.js";

export default async function conflicts({ path }) {
  const { conflicts } = await get("conflicts", { path, details: true });
  if (path) return byHand(conflicts[0]);
  return h(
    ".stack",
    heading(
      "Conflicts",
      "Two machines changed the same lines. Both versions are kept until you choose.",
    ),
    conflicts.length
      ? await inParts(conflicts, card, 20)
      : box(null, blank("fork", "No conflicts", "Every change so far has merged on its own.")),
  );
}

function card({ path, current, copy }) {
  const keeper = (label, keep) => {
    const body = { path: copy.path, keep, if_version: current?.version };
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

async function byHand({ path, current, copy }) {
  const name = `conflict:${copy.path}`;
  const draft = readDraft(name);
  const version = draft ? draft.version : current?.version;
  const { text } =
    draft ?? (await post("merge", { path, current: current?.text ?? "", edited: copy.text }));
  const { node, area } = editor({
    text,
    path: () => path,
    oninput: () => keepDraft(name, { version, text: area.value }),
  });
  const resolve = async () => {
    const written = await post("resolve", {
      path: copy.path,
      text: area.value,
      if_version: version,
    });
    dropDraft(name);
    toastWritten(written, "Conflict resolved.");
    go(href("conflicts"));
  };
  const startOver = () => {
    dropDraft(name);
    reload();
  };
  const resolver = button("Resolve", resolve, { look: "primary" });
  onSaveKey(node, () => resolver.click());
  const isStale = version !== current?.version;
  const advice = isStale
    ? "The page has changed since you began. Copy what you need from below, then start over."
    : "Keep the lines you want, and delete the markers.";
  return h(
    ".stack.wide",
    heading("Merge by hand", pathLink(path), button("Close", href("conflicts")), resolver),
    banner(
      isStale ? "warning" : "accent",
      advice,
      draft && button("Start over", startOver, { look: "little" }),
    ),
    node,
  );
}
