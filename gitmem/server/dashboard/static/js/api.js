// The one way to the server.

import { withZone } from "./format.js";
import { recall } from "./storage.js";

export class ApiError extends Error {
  constructor(status, { error, code, hint }) {
    super(error);
    Object.assign(this, { status, code, hint });
  }

  /** What the action was meant for has changed or gone since it was shown. */
  get isStale() {
    return ["version_mismatch", "not_found"].includes(this.code);
  }
}

/** Fires `write` after each change that the server accepted. */
export const events = new EventTarget();

const ONLY_READ = ["render", "validate", "merge", "preview"];
let signInAgain;

/** After a 401, requests wait for `ask` to get a new token, and are then sent again. */
export function onExpiry(ask) {
  signInAgain = ask;
}

export const encodePath = (path) => path.split("/").map(encodeURIComponent).join("/");

export function queryString(values = {}) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const get = (route, query) => request("GET", route, { query });
export const getAbout = (route, path, query) => get(`${route}/${encodePath(path)}`, query);
export const post = (route, body = {}) => request("POST", route, { body });

export async function request(method, route, options) {
  const reply = await (await send(method, route, options)).json();
  if (method !== "GET" && !ONLY_READ.includes(route)) events.dispatchEvent(new Event("write"));
  return reply;
}

/** What is known of a page without reading it, or nothing if there is no such page. */
export async function getCard(path) {
  const { pages } = await get("pages", { folder: path, limit: 1 });
  return pages.find((page) => page.path === path);
}

export async function getFile(path, at) {
  return (await send("GET", `files/${encodePath(path)}`, { query: { at } })).blob();
}

/** The server reads a time with no zone as UTC, and the dashboard shows the reader's own. */
function inLocalTime(values) {
  return values?.at ? { ...values, at: withZone(values.at) } : values;
}

async function send(method, route, options = {}) {
  // A browser would resolve these, and so reach another route.
  if (/\/\.\.?(\/|$)/.test(route)) {
    throw new ApiError(400, { error: "a path cannot hold `.` or `..`", code: "invalid_path" });
  }
  const { token = recall("token") } = options;
  const query = inLocalTime(options.query);
  const body = inLocalTime(options.body);
  const headers = { ...options.headers };
  if (token) headers.Authorization = `Bearer ${encodeURI(token)}`;
  if (body) headers["Content-Type"] = "application/json";
  const init = { method, headers, body: body && JSON.stringify(body), cache: "no-store" };
  const response = await fetch(`api/${route}${queryString(query)}`, init).catch(() => {
    const hint = "check that `gitmem serve` is running";
    throw new ApiError(0, { error: "the server cannot be reached", code: "offline", hint });
  });
  if (response.ok) return response;
  if (response.status === 401 && signInAgain && !options.token) {
    if (token === recall("token")) await signInAgain();
    return send(method, route, options);
  }
  const unexplained = { error: `the server answered ${response.status}` };
  throw new ApiError(response.status, await response.json().catch(() => unexplained));
}
