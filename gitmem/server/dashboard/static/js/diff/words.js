// Which words differ between the lines that went and the lines that came.

import { align } from "./align.js";

// Scripts that put no space between words are compared by character.
const TOKEN =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]\p{M}*|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{M}_]){1,200}|[^\S\n]+|[^]/gu;
const LEAST_SHARED = 0.3;

/**
 * For each side, its lines as lists of `{ text, changed }`. The lines are compared as one text,
 * so that wrapping a paragraph anew marks nothing. Texts with little in common get no marks.
 */
export function wordChanges(removed, added) {
  const sides = [removed, added].map((lines) => lines.join("\n").match(TOKEN) ?? []);
  const [before, after] = sides.map((tokens) => tokens.filter(isWord));
  const steps = align(before, after);
  const shared = steps.filter(([sign]) => sign === " ").length;
  const isAlike = shared > 0 && shared >= LEAST_SHARED * Math.min(before.length, after.length);
  return sides.map((tokens, side) => {
    const own = steps.filter(([sign]) => sign !== "+-"[side]);
    return pieces(
      tokens,
      own.map(([sign]) => isAlike && sign !== " "),
    );
  });
}

const isWord = (token) => token.trim() !== "";

/** `changes` has one entry for each word. A space counts as changed between two that are. */
function pieces(tokens, changes) {
  const lines = [[]];
  let word = 0;
  for (const text of tokens) {
    if (text === "\n") {
      lines.push([]);
      continue;
    }
    const last = lines.at(-1).at(-1);
    const changed = isWord(text) ? changes[word++] : Boolean(last?.changed && changes[word]);
    if (last?.changed === changed) last.text += text;
    else lines.at(-1).push({ text, changed });
  }
  return lines;
}
