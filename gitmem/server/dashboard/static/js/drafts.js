// Text that is typed and not yet saved. It outlives navigation, a reload and a sign-in.

import { me } from "./session.js";
import { isOnlyInThisTab, keysUnder, recall, remember } from "./storage.js";

const keyOf = (name) => `draft:${me.base}:${me.actor}:${name}`;

export const readDraft = (name) => recall(keyOf(name));
export const keepDraft = (name, value) => remember(keyOf(name), value);
export const dropDraft = (name) => remember(keyOf(name), null);

/** What follows `start` in the name of each draft. */
export function draftsUnder(start) {
  return keysUnder(keyOf(start)).map((key) => key.slice(keyOf(start).length));
}

/** Fills a form's fields from its draft, and keeps the draft up to date until a reset. */
export function withDraft(form, name) {
  for (const [field, value] of Object.entries(readDraft(name) ?? {})) {
    if (form.elements[field]) form.elements[field].value = value;
  }
  form.addEventListener("input", () => keepDraft(name, Object.fromEntries(new FormData(form))));
  form.addEventListener("reset", () => dropDraft(name));
  return form;
}

addEventListener("beforeunload", (event) => {
  if (keysUnder("draft:").some(isOnlyInThisTab)) event.preventDefault();
});
