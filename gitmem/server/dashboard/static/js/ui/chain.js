// Pages that superseded one another, oldest first.

import { h } from "../dom.js";
import { href } from "../router.js";
import { box } from "./blocks.js";
import { icon } from "./icons.js";
import { badge, flags } from "./labels.js";

const MOST_LINKS = 12;

/** Of a long chain, newest first, the part around `own`. */
export function nearest(paths, own) {
  const start = Math.max(paths.indexOf(own) - MOST_LINKS / 2, 0);
  return paths.slice(start, start + MOST_LINKS);
}

/** `cards` are newest first, and a part of a chain of `length` pages. */
export function chain(cards, own, length) {
  if (cards.length < 2) return null;
  const pages = cards.toReversed();
  const links = pages.map((page, at) =>
    h("li", at > 0 && joint(pages[at - 1], page), card(page, own)),
  );
  const title =
    pages.length < length ? `Supersession: ${pages.length} of ${length} pages` : "Supersession";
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
    {
      href: href("page", page.path),
      title: page.title,
      "aria-current": page.path === own && "true",
    },
    h("strong.clip", page.title),
    h("span.clip.muted.small", page.path),
    h(".inline", page.status === "active" && badge("current", "good"), flags(page)),
  );
}
