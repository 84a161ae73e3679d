// Text that is typed and not yet saved. It outlives navigation, a reload and a sign-in.
// Each tab keeps its own, and a tab that has none takes up another's.

import { me } from "./session.js";
import { isOnlyInThisTab, keysUnder, recall, remember } from "./storage.js";

const TAB = "gitmem:tab";
const tab = inSession((store) => store.getItem(TAB)) ?? Math.random().toString(36).slice(2);
/** This tab's drafts, by key. */
const own = new Map();
/** By name, the draft that was last read: its key, and its content then. */
const taken = new Map();

const keyOf = (name) => `draft:${me.base}:${me.actor}:${name}`;
const ownKey = (name) => `${keyOf(name)}\n${tab}`;
const withoutTab = (key) => key.split("\n")[0];

export function readDraft(name) {
  const keys = keysUnder(keyOf(name)).filter((key) => withoutTab(key) === keyOf(name));
  const key = keys.includes(ownKey(name)) ? ownKey(name) : keys[0];
  const draft = key ? recall(key) : null;
  taken.set(name, draft && { key, content: JSON.stringify(draft) });
  if (key === ownKey(name)) own.set(key, draft);
  return draft;
}

/** It takes the place of the draft that it began from, unless that has been typed in since. */
export function keepDraft(name, value) {
  const origin = taken.get(name);
  if (origin && JSON.stringify(recall(origin.key)) === origin.content) remember(origin.key, null);
  taken.delete(name);
  if (value === null) own.delete(ownKey(name));
  else own.set(ownKey(name), value);
  remember(ownKey(name), value);
}

export const dropDraft = (name) => keepDraft(name, null);

/** Gives a draft another name. False if it stays, as there is one of that name already. */
export function moveDraft(from, to) {
  const draft = readDraft(from);
  if (!draft) return true;
  if (readDraft(to)) return false;
  keepDraft(to, draft);
  dropDraft(from);
  return true;
}

/** What follows `start` in the name of each draft. */
export function draftsUnder(start) {
  const keys = new Set(keysUnder(keyOf(start)).map(withoutTab));
  return [...keys].map((key) => key.slice(keyOf(start).length));
}

/**
 * Fills a form from its draft, and keeps that up to date until a reset. Only the fields that were
 * changed are kept, so the others show what is stored now. Gives the changed fields whose stored
 * value has moved on since, as `{ name, stored }`.
 */
export function restoreDraft(form, name) {
  const stored = Object.fromEntries(new FormData(form));
  const overtaken = [];
  for (const [field, kept] of Object.entries(readDraft(name) ?? {})) {
    if (!(field in stored)) continue;
    const { text, was } = typeof kept === "string" ? { text: kept, was: "" } : kept;
    form.elements[field].value = text;
    if (![was, text].includes(stored[field])) overtaken.push({ name: field, stored: stored[field] });
  }
  form.addEventListener("input", () => {
    const changed = [...new FormData(form)].filter(([field, text]) => text !== stored[field]);
    const fields = changed.map(([field, text]) => [field, { text, was: stored[field] }]);
    keepDraft(name, fields.length ? Object.fromEntries(fields) : null);
  });
  form.addEventListener("reset", () => dropDraft(name));
  return overtaken;
}

function inSession(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

// The id is stored only across a reload, or a duplicate of this tab would inherit it.
inSession((store) => store.removeItem(TAB));
addEventListener("pagehide", () => {
  inSession((store) => store.setItem(TAB, tab));
  // Another tab may have taken one up, and then saved something else.
  own.forEach((draft, key) => remember(key, draft));
});

addEventListener("beforeunload", (event) => {
  if (keysUnder("draft:").some(isOnlyInThisTab)) event.preventDefault();
});
