import { h } from "../dom.js";
import { properties } from "./blocks.js";
import { tag } from "./labels.js";

const LINKING_KEYS = ["related", "supersedes"];

/** The keys of a reply of `/api/render`, or nothing if it has none worth showing. */
export function frontmatter({ meta, addresses }) {
  const places = new Map(Object.entries(addresses));
  const pairs = Object.entries(meta)
    .filter(([key]) => key !== "title")
    .map(([key, value]) => [key, shown(key, value, places)]);
  return pairs.length > 0 && h(".frontmatter", properties(pairs));
}

function shown(key, value, addresses) {
  const values = Array.isArray(value) ? value : [value];
  if (key === "tags") return h(".inline", values.map(tag));
  return values.map((each, at) => [at > 0 && h("span.muted", " · "), scalar(key, each, addresses)]);
}

function scalar(key, value, addresses) {
  if (value instanceof Object) return h("code", JSON.stringify(value));
  const text = String(value ?? "");
  const wiki = text.match(/^\[\[([^|#\]]+)[^|]*\|?(.*)\]\]$/);
  const target = wiki ? wiki[1].trim() : LINKING_KEYS.includes(key) && text;
  if (addresses.has(target)) return h("a", { href: addresses.get(target) }, wiki?.[2] || target);
  const outward = { href: text, rel: "noopener noreferrer", target: "_blank" };
  return /^https?:\/\/\S+$/.test(text) ? h("a", outward, text) : text;
}
