// Pages that superseded one another, oldest first.

import { getAbout } from "../api.js";
import { h } from "../dom.js";
import { href } from "../router.js";
import { box } from "./blocks.js";
import { icon } from "./icons.js";
import { badge, flags } from "./labels.js";

const MOST_LINKS = 12;

/** `paths` are newest first. Of a long chain, the part around `own` is drawn. */
export async function chain(paths, own) {
  if (paths.length < 2) return null;
  const start = Math.max(paths.indexOf(own) - MOST_LINKS / 2, 0);
  const near = paths.slice(start, start + MOST_LINKS).reverse();
  const pages = await Promise.all(near.map((path) => getAbout("pages", path)));
  const links = pages.map((page, at) => h("li", at > 0 && joint(pages[at - 1], page), card(page, own)));
  const title = near.length < paths.length ? `Supersession: ${near.length} of ${paths.length} pages` : "Supersession";
  return box(title, h("ol.chain.padded", { "aria-label": "Supersession chain" }, links));
}

/** Neighbours in the list may be rivals for one predecessor, which no arrow joins. */
function joint(older, newer) {
  const follows = newer.supersedes.includes(older.path);
  return h("span.arrow", follows ? [icon("arrow"), "superseded by"] : [icon("fork"), "also"]);
}

function card(page, own) {
  return h(
    "a",
    { href: href("page", page.path), title: page.title, "aria-current": page.path === own && "true" },
    h("strong.clip", page.title),
    h("span.clip.muted.small", page.path),
    h(".inline", page.status === "active" && badge("current", "good"), flags(page)),
  );
}
