// Numbers, times and paths in words.

const UNITS = { year: 31536000, month: 2592000, day: 86400, hour: 3600, minute: 60 };
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export const number = (count) => count.toLocaleString("en");
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => text && capital(text) + (/[.?!]$/.test(text) ? "" : ".");
export const short = (id) => id.slice(0, 7);
export const nameOf = (path) => path.slice(path.lastIndexOf("/") + 1);
export const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
export const isPage = (path) => /\.(md|markdown)$/i.test(path);
export const unixLines = (text) => text.replace(/\r\n?/g, "\n");

export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  const [amount, unit] = bytes < 2 ** 20 ? [bytes / 1024, "KiB"] : [bytes / 2 ** 20, "MiB"];
  return `${Number(amount.toFixed(1))} ${unit}`;
}

export function ago(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const unit = Object.keys(UNITS).find((name) => Math.abs(seconds) >= UNITS[name]);
  return unit ? relative.format(Math.trunc(seconds / UNITS[unit]), unit) : "just now";
}

/** A bare date is that day everywhere; a time is shown in the reader's zone. */
export function day(time) {
  const timeZone = time.length <= 10 ? "UTC" : undefined;
  const date = new Date(time);
  return isNaN(date) ? time : date.toLocaleDateString("en", { dateStyle: "medium", timeZone });
}

/** The reader's own date, as YYYY-MM-DD. */
export function localToday() {
  const now = new Date();
  return new Date(now - now.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
}

/** The last second of a local day or minute, in UTC. A commit or any other time is left as it is. */
export function withZone(when) {
  const [, date, minute = "23:59"] = when.match(/^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d))?$/) ?? [];
  const end = new Date(`${date}T${minute}:59`);
  return date && !isNaN(end) ? end.toISOString() : when;
}

/** A commit, or a local day or minute, as an address gives it. */
export function moment(when) {
  return /^[0-9a-f]{40}$/.test(when) ? short(when) : when.replace(/(\d)T(\d)/, "$1 $2");
}

/** The items of each key, in the order in which the keys first appear. */
export function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups];
}
