// What two lists share, for lines and for words alike.

const MOST_CELLS = 4000000;

/** Each item as `[sign, item]`, with the sign "-", "+" or " ". Removals come before additions. */
export function align(before, after) {
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = (items) => items.slice(head, items.length - tail);
  return [
    ...signed(" ", before.slice(0, head)),
    ...alignMiddle(middle(before), middle(after)),
    ...signed(" ", before.slice(before.length - tail)),
  ];
}

const signed = (sign, items) => items.map((item) => [sign, item]);

/** A longest common subsequence. Where its table would freeze the tab, all counts as changed. */
function alignMiddle(before, after) {
  const width = after.length + 1;
  const steps = [];
  let i = 0;
  let j = 0;
  if (before.length * after.length <= MOST_CELLS) {
    const shared = sharedLengths(before, after);
    while (i < before.length && j < after.length) {
      if (before[i] === after[j]) {
        steps.push([" ", before[i++]]);
        j++;
      } else if (shared[(i + 1) * width + j] >= shared[i * width + j + 1]) {
        steps.push(["-", before[i++]]);
      } else {
        steps.push(["+", after[j++]]);
      }
    }
  }
  return [...steps, ...signed("-", before.slice(i)), ...signed("+", after.slice(j))];
}

/** For each pair of positions, how many items the two lists share from there on. */
function sharedLengths(before, after) {
  const width = after.length + 1;
  const table = new Uint16Array((before.length + 1) * width);
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      const at = i * width + j;
      table[at] =
        before[i] === after[j]
          ? table[at + width + 1] + 1
          : Math.max(table[at + width], table[at + 1]);
    }
  }
  return table;
}
