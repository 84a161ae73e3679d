// What one commit changed in a page, or what differs between two times.

import { revert, undoChange } from "../actions.js";
import { getAbout } from "../api.js";
import { parseUnified } from "../diff/rows.js";
import { diffStat, diffTable } from "../diff/table.js";
import { fill, h } from "../dom.js";
import { short } from "../format.js";
import { presentOf } from "../moves.js";
import { href, setQuery } from "../router.js";
import { mayWrite } from "../session.js";
import { box, heading } from "../ui/blocks.js";
import { button, segments } from "../ui/buttons.js";
import { actor, badge, pathLink, time } from "../ui/labels.js";
import { blank } from "../ui/states.js";

export default async function diff({ path, query }) {
  const [change, { versions }] = await Promise.all([
    getAbout("diff", path, { from: query.from, to: query.to }),
    getAbout("history", path),
  ]);
  const version = !query.from && versions.find(({ commit }) => commit === change.new.commit);
  const byline =
    version &&
    h(
      "span.meta",
      actor(version.actor),
      time(version.time),
      version.action && badge(version.action),
    );
  return h(
    ".stack",
    heading(
      version ? version.message.split("\n")[0] : "Changes",
      byline,
      button("History", href("history", path), { icon: "history" }),
      mayWrite(path) && (await wayBack(path, change, version)),
    ),
    changes(change, query.layout === "split" ? "split" : "unified"),
  );
}

/** One commit's change is undone alone. Any other is reverted, if nothing has come after it. */
async function wayBack(path, { old, new: later, diff }, version) {
  // The earlier side may be a page that this one superseded, which reverting cannot bring back.
  if (!old.version || old.path !== later.path || !diff) return null;
  if (version && version.action !== "merge") {
    const title = "Later changes to the page stay";
    const undo = () => undoChange(path, version.commit);
    return button("Undo this change", undo, { icon: "undo", title });
  }
  const present = await presentOf(path);
  if (present.version !== (later.version ?? "")) return null;
  const goBack = () => revert(present, old.commit);
  return button(`Revert to ${short(old.commit)}`, goBack, { icon: "undo" });
}

function changes(change, first) {
  const rows = parseUnified(change.diff)[0]?.rows ?? [];
  const body = h("div");
  const show = (layout) => fill(body, content(change, rows, layout));
  const choose = (layout) => {
    setQuery({ layout: layout === "split" && layout });
    show(layout);
  };
  show(first);
  const sides = [change.old, change.new].filter((side) => side.version);
  const names = sides.filter((side, at) => side.path !== sides[at + 1]?.path);
  const title = names.map((side, at) => [
    at > 0 && " → ",
    pathLink(side.path, { at: side.commit }),
  ]);
  const state = !change.new.version
    ? badge("deleted", "danger")
    : !change.old.version && badge("new", "good");
  const layouts = segments("Layout", { unified: "Unified", split: "Split" }, first, choose);
  return box([h(".grow.inline", h("span.mono", title), state, diffStat(rows)), layouts], body);
}

function content(change, rows, layout) {
  if (change.diff.includes("\0"))
    return blank("file", "Not text", "This file changed, and has no lines to compare.");
  if (!rows.length)
    return blank("check", "No difference", "The text is the same in both versions.");
  return diffTable(rows, { split: layout === "split" });
}
