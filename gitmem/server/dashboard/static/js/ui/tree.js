// The folder tree. A folder is fetched when it is opened, and only its first entries.

import { events, get } from "../api.js";
import { arrowKeys, fill, h } from "../dom.js";
import { folderOf, nameOf } from "../format.js";
import { current, href } from "../router.js";
import { icon } from "./icons.js";

const MOST_ENTRIES = 100;
const KEPT_MILLISECONDS = 15000;
const opened = new Set();
const listings = new Map();
let clearedAt = 0;
let shownAt, latest;

export const tree = h("ul.tree", { role: "tree", "aria-label": "Pages", onkeydown });

export function revealInTree({ view, path, query }) {
  // Agents write meanwhile, so a listing is soon out of date.
  if (query.at !== shownAt || Date.now() - clearedAt > KEPT_MILLISECONDS) forget();
  shownAt = query.at;
  let folder = view === "pages" ? path : folderOf(path);
  for (; folder; folder = folderOf(folder)) opened.add(folder);
  draw().then(centreIfHidden);
}

function centreIfHidden() {
  const item = tree.querySelector("[aria-current]")?.getBoundingClientRect();
  const view = tree.parentElement?.getBoundingClientRect();
  if (item && view && (item.top < view.top || item.bottom > view.bottom)) {
    tree.parentElement.scrollBy(0, item.top - view.top - view.height / 2);
  }
}

async function draw() {
  const own = (latest = Symbol());
  const items = await level("").catch(() => h("li.muted.small", "The tree did not load."));
  if (own !== latest) return;
  const focused = tree.contains(document.activeElement) && document.activeElement.dataset.path;
  const links = [...fill(tree, items).querySelectorAll("a")];
  const kept = links.find((link) => link.dataset.path === focused);
  const entry = kept ?? tree.querySelector("[aria-current]") ?? links[0];
  entry?.setAttribute("tabindex", 0);
  kept?.focus();
}

function listing(folder) {
  if (!listings.has(folder)) {
    const asked = get("pages", { folder, at: shownAt, one_level: true, limit: MOST_ENTRIES });
    listings.set(folder, asked);
    asked.catch(() => listings.delete(folder));
  }
  return listings.get(folder);
}

async function level(folder) {
  const { folders, pages, total } = await listing(folder);
  const shown = folders.filter(({ path }, at) => at < MOST_ENTRIES || opened.has(path));
  const left = folders.length - shown.length + total - pages.length;
  const rest = link(
    "pages",
    folder,
    { "data-path": `${folder}/`, "aria-current": null },
    "dots",
    `${left} more`,
  );
  return [
    await Promise.all(shown.map(({ path }) => branch(path))),
    pages.map(({ path }) => h("li", { role: "none" }, link("page", path, {}, "file"))),
    left > 0 && h("li", { role: "none" }, rest),
  ];
}

async function branch(path) {
  const isOpen = opened.has(path);
  const item = link("pages", path, { "aria-expanded": String(isOpen) }, "folder");
  const twist = item.querySelector(".twist");
  fill(twist, icon("chevron")).addEventListener("click", (event) => {
    event.preventDefault();
    toggle(path);
  });
  return h("li", { role: "none" }, item, isOpen && h("ul", { role: "group" }, await level(path)));
}

function link(view, path, attributes, picture, label = nameOf(path)) {
  const shared = {
    href: href(view, path, { at: shownAt }),
    role: "treeitem",
    tabindex: -1,
    title: label,
    "data-path": path,
    "aria-current": path === current().path && "page",
  };
  const content = [h("span.twist"), icon(picture), h("span.clip", label)];
  return h("a.side-link", { ...shared, ...attributes }, content);
}

function toggle(path) {
  if (!opened.delete(path)) opened.add(path);
  draw();
}

function onkeydown(event) {
  const { target, key } = event;
  const closing = { ArrowLeft: "true", ArrowRight: "false" }[key];
  if (closing && target.ariaExpanded === closing) toggle(target.dataset.path);
  else if (key === "ArrowLeft") target.closest("[role=group]")?.previousSibling.focus();
  else arrowKeys(event, tree.querySelectorAll("a"));
}

function forget() {
  listings.clear();
  clearedAt = Date.now();
}

events.addEventListener("write", forget);
