// The tabs, and the side column that goes with the current one.

import { fill, h } from "../dom.js";
import { counts, onStatus } from "../health.js";
import { href } from "../router.js";
import { routeOf, TABS } from "../routes.js";
import { icon } from "./icons.js";
import { revealInTree, tree } from "./tree.js";

export const tabs = h("nav.tabs", { "aria-label": "Sections" });
export const side = h("aside.side");

// A tab opens on the first of these that has something waiting.
const NEEDS_A_PERSON = ["proposals", "conflicts", "holds"];

const allowedIn = (tab) => tab.views.filter((view) => view.allowed());

export function markNavigation(place) {
  const { tab: own } = routeOf(place.view);
  const shown = TABS.filter((tab) => allowedIn(tab).length);
  fill(
    tabs,
    shown.map((tab) => tabLink(tab, tab === own)),
  );
  if (own?.hasTree) {
    if (!tree.isConnected) fill(side, tree);
    revealInTree(place);
  } else {
    fill(side, own?.hasList && shown.includes(own) && list(own, place.view));
    side.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }
  showCounts();
}

function tabLink(tab, isCurrent) {
  const views = allowedIn(tab);
  const attributes = {
    href: href(views[0].name),
    "aria-current": isCurrent && "true",
    "data-opens": views.map((view) => view.name).join(" "),
  };
  return h("a", attributes, icon(tab.icon), tab.label, counter(views));
}

function list(tab, name) {
  const links = allowedIn(tab).map((view) => {
    const attributes = { href: href(view.name), "aria-current": view.name === name && "page" };
    return h(
      "a.side-link",
      attributes,
      icon(view.icon),
      h("span.grow", view.label),
      counter([view]),
    );
  });
  return h("nav", { "aria-label": tab.label }, h("h2", tab.label), links);
}

function counter(views) {
  return h("span.count", { "data-counts": views.map((view) => view.name).join(" ") });
}

function showCounts() {
  for (const node of document.querySelectorAll("[data-counts]")) {
    const total = node.dataset.counts
      .split(" ")
      .reduce((sum, name) => sum + (counts[name] ?? 0), 0);
    node.textContent = total > 99 ? "99+" : total || "";
  }
  for (const link of tabs.querySelectorAll("[data-opens]")) {
    const names = link.dataset.opens.split(" ");
    link.href = href(names.find((name) => NEEDS_A_PERSON.includes(name) && counts[name]) ?? names[0]);
  }
}

onStatus(showCounts);
