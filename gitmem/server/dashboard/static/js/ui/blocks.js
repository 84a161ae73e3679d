// The parts that views are laid out from.

import { h } from "../dom.js";
import { nameOf } from "../format.js";
import { href } from "../router.js";
import { me } from "../session.js";
import { button } from "./buttons.js";
import { icon } from "./icons.js";

export function heading(title, description, ...actions) {
  const words = h(".grow", h("h1", title), description && h("p", description));
  return h(".heading", words, h(".inline", actions));
}

/** A path as a view's heading, with a link to each folder above it. */
export function pathHeading(path, at, ...actions) {
  const names = path ? path.split("/") : [];
  const above = names.map((_, depth) => {
    const folder = names.slice(0, depth).join("/");
    const link = h("a", { href: href("pages", folder, { at }) }, nameOf(folder) || me.base);
    return [link, h("span.muted", "/")];
  });
  const crumbs = h("h1.crumbs.grow", above, names.at(-1) ?? me.base);
  return h(".heading", crumbs, h(".inline", actions));
}

/** `title` is a string, or the header's whole content. */
export function box(title, ...children) {
  const header = typeof title === "string" ? h("h2.grow", title) : title;
  return h("section.box", header && h("header", header), children);
}

/** A row of a box: an icon, lines of text, and actions at its end. */
export function item({ icon: name, tone, actions }, ...lines) {
  const end = actions && h(".inline", actions);
  return h(".row.tall", { class: tone }, name && icon(name), h(".grow.stack.tight", lines), end);
}

export function banner(tone, text, ...actions) {
  const attributes = { class: tone, role: tone === "danger" ? "alert" : "note" };
  const picture = icon(tone === "accent" ? "info" : "alert");
  return h(".banner", attributes, picture, h(".grow", text), actions);
}

/** `pairs` are `[name, value]`; any that is false is left out. */
export function properties(pairs) {
  const rows = pairs.filter(Boolean).map(([name, value]) => [h("dt", name), h("dd", value)]);
  return h("dl.properties", rows);
}

/** How many parts of its long lists this view shows. Back and a reload find it again. */
export const partsShown = () => history.state?.parts ?? 1;
export const noteParts = (parts) => history.replaceState({ ...history.state, parts }, "");

/**
 * Draws a long list a part at a time. `fetchFirst(parts)` gives `{ rows, isLast }` from the list's
 * start, since asking only for the rest would repeat or skip rows if the list has changed.
 */
export async function growing(fetchFirst, parts = partsShown()) {
  const { rows, isLast } = await fetchFirst(parts);
  const showMore = async () => {
    noteParts(parts + 1);
    const next = (await growing(fetchFirst, parts + 1)).filter(Boolean);
    const kept = new Set(next);
    rows.forEach((row) => kept.has(row) || row.remove());
    more.replaceWith(...next);
    const first = next[rows.length];
    (first?.querySelector("a") ?? first)?.focus();
  };
  const more = h(".more", button("Show more", showMore, { look: "quiet little" }));
  return [...rows, !isLast && more];
}

/** `growing`, for a list that is all here. */
export function inParts(items, draw, step = 100) {
  const drawn = [];
  return growing((parts) => ({
    rows: items.slice(0, parts * step).map((item, at) => (drawn[at] ??= draw(item))),
    isLast: parts * step >= items.length,
  }));
}
