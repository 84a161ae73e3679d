// One page: its standing, its text and its links.

import { askToDelete, askToMove, pin, restore, retract, revert } from "../actions.js";
import { getAbout, post } from "../api.js";
import { fill, h } from "../dom.js";
import { dropDraft, readDraft } from "../drafts.js";
import { moment, short } from "../format.js";
import { followMove, lastTrace, presentOf } from "../moves.js";
import { href, reload, setQuery } from "../router.js";
import { isPerson, mayWrite } from "../session.js";
import { banner, box, pathHeading } from "../ui/blocks.js";
import { button, menu, segments } from "../ui/buttons.js";
import { frontmatter } from "../ui/frontmatter.js";
import { linkGraph } from "../ui/graph.js";
import {
  actor,
  asSentence,
  badge,
  errorText,
  flags,
  pathLink,
  time,
  trust,
  withCode,
} from "../ui/labels.js";
import { titled, withAnchors } from "../ui/markdown.js";
import { toneOf } from "../ui/problems.js";
import { blank, region } from "../ui/states.js";

const LITTLE = { look: "little" };

export default async function page({ path, query }) {
  const { at } = query;
  let page;
  try {
    page = await getAbout("pages", path, { at });
  } catch (error) {
    if (error.status !== 404) throw error;
    return absent(path, at, error);
  }
  const rendered = await post("render", { path: page.path, at });
  return h(
    ".stack",
    pathHeading(page.path, at, actions(page, at)),
    at ? await past(page, at) : notices(page),
    !at && lastChange(page),
    sheet(page, rendered, query),
    region(async () => linkGraph(await getAbout("graph", page.path, { at }), at)),
  );
}

function actions(page, at) {
  const { path, status } = page;
  const history = button("History", href("history", path), { icon: "history" });
  if (at || !mayWrite(path)) return history;
  return [
    history,
    button("Edit", href("edit", path), { icon: "pencil" }),
    menu("More actions", [
      isPerson() && ["Pin", "pin", () => pin(page)],
      status !== "retracted" && ["Retract", "retract", () => retract(page)],
      ["Move or rename", "arrow", () => askToMove(page)],
      ["Delete", "trash", () => askToDelete(page), "danger"],
    ]),
  ];
}

async function past({ path, version }, at) {
  const present = await presentOf(path);
  const canRevert = mayWrite(path) && version !== present.version;
  return banner(
    "accent",
    `This is the page as of ${moment(at)}.`,
    button("Show it now", href("page", present.path), LITTLE),
    canRevert && button("Revert to this", () => revert(present, at), LITTLE),
  );
}

function notices(page) {
  const { path, status } = page;
  const revive = mayWrite(path) && button("Restore", () => restore(page), LITTLE);
  const discard = () => {
    dropDraft(`edit:${path}`);
    reload();
  };
  const successors = page.current.map((each, at) => [at > 0 && ", ", pathLink(each)]);
  return [
    readDraft(`edit:${path}`) &&
      banner(
        "warning",
        "You have unsaved changes to this page.",
        button("Go on editing", href("edit", path), LITTLE),
        button("Discard them", discard, LITTLE),
      ),
    status === "superseded" &&
      banner("warning", successors.length ? ["Superseded by ", successors, "."] : "Superseded."),
    status === "retracted" &&
      banner("danger", "Retracted: agents no longer recall this page.", revive),
    status === "expired" &&
      banner("warning", "Expired: agents no longer recall this page.", revive),
    page.contested && banner("warning", "Contested: another page claims to replace the same one."),
    page.conflict &&
      banner(
        "danger",
        "Two machines changed the same lines here.",
        mayWrite(path) && button("Resolve", href("conflicts"), LITTLE),
      ),
    page.problems.map((problem) =>
      banner(toneOf(problem), [`Line ${problem.line}: `, withCode(asSentence(problem.message))]),
    ),
  ];
}

/** It has its height from the start, so the text below does not jump when history answers. */
function lastChange({ path, version }) {
  const row = h(".box.row.last-change");
  const show = ({ versions }) => {
    const last = versions.find((each) => each.path === path && each.version === version);
    if (!last) return fill(row, h("span.muted", "Saved on disk, and not yet committed."));
    const link = { href: href("diff", path, { to: last.commit }) };
    const detail = h(".meta", h("span.mono.roomy", short(last.commit)), time(last.time));
    fill(row, actor(last.actor), h("a.grow.clip.muted", link, last.message.split("\n")[0]), detail);
  };
  getAbout("history", path, { limit: 20 }).then(show, (error) => fill(row, errorText(error)));
  return row;
}

function sheet(page, rendered, query) {
  const body = h("div");
  const show = (choice) =>
    choice === "source"
      ? fill(body, h("pre.source", page.text))
      : fill(body, frontmatter(rendered), h(".sheet", withAnchors(titled(rendered, query.at))));
  const choose = (choice) => {
    setQuery({ show: choice === "source" && choice });
    show(choice);
  };
  const first = query.show === "source" ? "source" : "page";
  show(first);
  const standing = h(".grow.inline.end", flags(page), badge(page.source), trust(page.trust));
  return box(
    [segments("Form", { page: "Preview", source: "Source" }, first, choose), standing],
    body,
  );
}

async function absent(path, at, error) {
  const trace = at ? null : await lastTrace(path);
  const moving = followMove(path, trace);
  if (moving) return moving;
  const last = trace?.versions[0];
  const bringBack = () => restore({ path, version: "" });
  const state = last
    ? blank(
        "trash",
        "This page is gone",
        [actor(last.actor), " deleted it ", time(last.time), "."],
        button("History", href("history", path), { icon: "history" }),
        mayWrite(path) && button("Restore", bringBack, { look: "primary" }),
      )
    : blank(
        "file",
        "No such page",
        error.hint?.startsWith("did you mean")
          ? errorText(error)
          : "Nothing that you may read has this path.",
        button("Search for it", href("search", "", { q: path }), { icon: "search" }),
        !at && mayWrite(path) && button("Create it", href("new", path), { look: "primary" }),
      );
  return h(".stack", pathHeading(path, at), box(null, state));
}
