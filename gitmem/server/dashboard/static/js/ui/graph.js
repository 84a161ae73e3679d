// A page between those that link to it and those that it links to.

import { fill, h, svg } from "../dom.js";
import { href } from "../router.js";
import { box } from "./blocks.js";
import { button } from "./buttons.js";
import { count } from "./labels.js";

const ROW_PIXELS = 36;
const FIRST_SHOWN = 6;
const STEP = 50;

/** `graph` is a reply of `/api/graph`. */
export function linkGraph(graph, at) {
  const known = (path) => ({ path, title: graph.titles[path] ?? path, at });
  const inward = graph.backlinks.map(known);
  const outward = [...graph.links.map(known), ...graph.unresolved.map((title) => ({ title }))];
  const longest = Math.max(inward.length, outward.length);
  if (!longest) return null;
  const body = h("div");
  const draw = (limit) => {
    const [left, right] = [inward, outward].map((nodes) => nodes.slice(0, limit));
    const centre = h("span.node.centre.clip", graph.titles[graph.path]);
    const more = button("Show more", () => draw(limit + STEP), { look: "quiet little" });
    fill(
      body,
      h(
        ".graph.padded",
        h("h3", "Linked from ", count(inward.length)),
        h("h3", "Links to ", count(outward.length)),
        column("Backlinks", left),
        edges(left, true),
        centre,
        edges(right, false),
        column("Links", right),
      ),
      limit < longest && h(".more", more),
    );
  };
  draw(FIRST_SHOWN);
  return box("Links", body);
}

function column(label, nodes) {
  const rows = nodes.map(({ path, title, at }) =>
    path
      ? h("a.node.clip", { href: href("page", path, { at }), title: path }, title)
      : h("span.node.absent.clip", { title: "No page has this name" }, title),
  );
  const items = (rows.length ? rows : [h("span.muted", "No page")]).map((row) => h("li", row));
  return h("ul", { "aria-label": label }, items);
}

function edges(nodes, isInward) {
  const height = nodes.length * ROW_PIXELS;
  const curves = nodes.map(({ path }, row) => {
    const ends = [(row + 0.5) * ROW_PIXELS, height / 2];
    const [from, to] = isInward ? ends : ends.reverse();
    const d = `M0 ${from}C26 ${from} 24 ${to} 50 ${to}H55m-4 -3.5l4 3.5-4 3.5`;
    return svg("path", { d, class: !path && "absent" });
  });
  return svg("svg.edges", { height, viewBox: `0 0 56 ${height}`, "aria-hidden": "true" }, curves);
}
