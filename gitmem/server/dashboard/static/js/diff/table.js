// Draws the rows of a diff, in one column or side by side.

import { fill, h } from "../dom.js";
import { number } from "../format.js";
import { button } from "../ui/buttons.js";
import { wordChanges } from "./words.js";

const STEP = 1000;
const LOOKS = { "+": "added", "-": "removed" };

export function diffTable(rows, { split = false, look = "" } = {}) {
  const holder = h("div");
  const draw = (limit) => {
    const columns = split ? ["number", "", "number", ""] : ["number", "number", ""];
    const group = h(
      "colgroup",
      columns.map((name) => h("col", { class: name })),
    );
    const body = runs(rows.slice(0, limit)).map((run) => drawRun(run, split));
    const label = `Show more of the ${number(rows.length)} lines`;
    const more = button(label, () => draw(limit * 2), { look: "quiet little" });
    const table = h("table.diff", { class: look }, group, h("tbody", body));
    fill(holder, table, limit < rows.length && h(".more", more));
  };
  draw(STEP);
  return holder;
}

export function diffStat(rows) {
  const lines = (sign) => number(rows.filter((row) => row.sign === sign).length);
  return h(
    "span.mono",
    h("span.toned.good", `+${lines("+")}`),
    " ",
    h("span.toned.danger", `−${lines("-")}`),
  );
}

/** Changed rows that touch are one run; any other row is a run of its own. */
function runs(rows) {
  const found = [];
  for (const row of rows) {
    if (LOOKS[row.sign] && LOOKS[found.at(-1)?.[0].sign]) found.at(-1).push(row);
    else found.push([row]);
  }
  return found;
}

function drawRun(run, split) {
  if (run[0].sign === "…") return h("tr", h("td.gap", { colspan: split ? 4 : 3 }, "⋯"));
  const [removed, added] = run[0].sign === " " ? [run, split ? run : []] : marked(run);
  if (!split) {
    return [...removed, ...added].map((row) =>
      h("tr", numberCell(row, "before"), numberCell(row, "after"), textCell(row)),
    );
  }
  const half = (row, side) =>
    row ? [numberCell(row, side), textCell(row)] : h("td.void", { colspan: 2 });
  return Array.from({ length: Math.max(removed.length, added.length) }, (_, at) =>
    h("tr", half(removed[at], "before"), half(added[at], "after")),
  );
}

function marked(run) {
  const sides = [..."-+"].map((sign) => run.filter((row) => row.sign === sign));
  const words = wordChanges(...sides.map((rows) => rows.map((row) => row.text)));
  return sides.map((rows, side) => rows.map((row, at) => ({ ...row, pieces: words[side][at] })));
}

function numberCell(row, side) {
  return h("td.number", { class: LOOKS[row.sign] }, row[side]);
}

function textCell({ sign, text, pieces }) {
  const tag = sign === "+" ? "ins" : "del";
  const content = pieces?.map((piece) => (piece.changed ? h(tag, piece.text) : piece.text));
  return h("td", { class: LOOKS[sign] }, content ?? text);
}
