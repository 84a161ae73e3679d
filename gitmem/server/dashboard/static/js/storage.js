// What the browser remembers. Where its storage is full or switched off, this tab still does.

const PREFIX = "gitmem:";
const unstored = new Map();

export function recall(key) {
  if (unstored.has(key)) return unstored.get(key);
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

/** `null` forgets the key. */
export function remember(key, value) {
  unstored.delete(key);
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    if (value !== null) unstored.set(key, value);
  }
}

export function keysUnder(start) {
  let stored = [];
  try {
    stored = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  } catch {
    // Storage is switched off, so this tab holds everything.
  }
  const keys = [...stored.map((key) => key.slice(PREFIX.length)), ...unstored.keys()];
  return [...new Set(keys)].filter((key) => key.startsWith(start));
}

/** Calls `listener` when another tab changes the key. */
export function onChange(key, listener) {
  addEventListener("storage", (event) => event.key === PREFIX + key && listener());
}

export const isOnlyInThisTab = (key) => unstored.has(key);
