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

/** Draws a long list a part at a time. `fetchFrom(offset)` gives `{ rows, isLast }`. */
export async function paged(fetchFrom, offset = 0) {
  const { rows, isLast } = await fetchFrom(offset);
  const showMore = async () => {
    const next = (await paged(fetchFrom, offset + rows.length)).filter(Boolean);
    more.replaceWith(...next);
    (next[0]?.querySelector("a") ?? next[0])?.focus();
  };
  const more = h(".more", button("Show more", showMore, { look: "quiet little" }));
  return [...rows, !isLast && more];
}

/** `paged`, for a list that is all here. */
export function inParts(items, draw, step = 100) {
  return paged((offset) => ({
    rows: items.slice(offset, offset + step).map(draw),
    isLast: offset + step >= items.length,
  }));
}
