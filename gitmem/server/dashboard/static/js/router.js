// Addresses are `#/VIEW/PATH?OPTIONS`, so the server needs to know none of them.

import { encodePath, queryString } from "./api.js";
import { isPerson } from "./session.js";

export const firstView = () => (isPerson() ? "home" : "pages");

export function href(view, path = "", query = {}) {
  return `#/${view}${path && "/"}${encodePath(path)}${queryString(query)}`;
}

export const current = () => placeOf(location.hash);

export function placeOf(address) {
  const [, view, path, query] = address.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s);
  const options = Object.fromEntries(new URLSearchParams(query));
  return { view: view || firstView(), path: decoded(path), query: options };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function go(address) {
  if (location.hash === address) reload();
  else location.hash = address;
}

/** Shows the current view afresh, where it is scrolled to. */
export function reload() {
  dispatchEvent(new Event("reload"));
}

/** Notes a view's options in the address, without showing it again or adding to the history. */
export function setQuery(changes) {
  const { view, path, query } = current();
  history.replaceState(history.state, "", href(view, path, { ...query, ...changes }));
}
