// A diff as rows of `{ sign, text, before, after }`, the last two being line numbers.
// The sign "…" stands for lines that are left out.

import { align } from "./align.js";

const CONTEXT = 3;
const GAP = { sign: "…" };

/** The files of a unified diff, as `{ path, rows }`. */
export function parseUnified(diff) {
  const files = [];
  let before, after;
  // Counting a hunk's lines tells a removed `-- x` from the next file's header.
  let left = 0;
  for (const line of diff.split("\n")) {
    const sign = line[0];
    const hunk = !left && line.match(/^@@ -(\d+),(\d+) \+(\d+),(\d+) @@/);
    if (left && " +-".includes(sign)) {
      const numbers = { before: sign !== "+" && before++, after: sign !== "-" && after++ };
      files.at(-1).rows.push({ sign, text: line.slice(1), ...numbers });
      left -= sign === " " ? 2 : 1;
    } else if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[3])];
      left = Number(hunk[2]) + Number(hunk[4]);
      if (Math.max(before, after) > 1) files.at(-1).rows.push(GAP);
    } else if (line.startsWith("+++ ")) {
      files.push({ path: line.slice("+++ b/".length), rows: [] });
    }
  }
  return files;
}

export function compareTexts(one, other) {
  let [before, after] = [1, 1];
  const lines = (text) => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []);
  const rows = align(lines(one), lines(other)).map(([sign, text]) => {
    return { sign, text, before: sign !== "+" && before++, after: sign !== "-" && after++ };
  });
  const isNearChange = (at) =>
    rows.slice(Math.max(at - CONTEXT, 0), at + CONTEXT + 1).some((row) => row.sign !== " ");
  const kept = rows.map((row, at) => (isNearChange(at) ? row : GAP));
  return kept.filter((row, at) => row !== GAP || kept[at - 1] !== GAP);
}
