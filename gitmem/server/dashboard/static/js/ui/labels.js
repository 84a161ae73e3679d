// Small inline pieces that many views share.

import { h } from "../dom.js";
import { ago, isPage, sentence } from "../format.js";
import { href } from "../router.js";
import { icon } from "./icons.js";

const STATUS_TONES = { superseded: "warning", retracted: "danger", expired: "" };
const TRUST_TONES = { agent: "agent", external: "warning" };

export const badge = (text, tone = "") => h("span.badge", { class: tone }, text);
export const count = (amount) => h("span.count", amount);

export function tag(name) {
  return h("a.badge.tag", { href: href("search", "", { tag: name }) }, name);
}

export function trust(level) {
  return badge(`${level} trust`, TRUST_TONES[level]);
}

/** Whatever is unusual about a page. An active one has no badge. */
export function flags(page) {
  return [
    page.status in STATUS_TONES && badge(page.status, STATUS_TONES[page.status]),
    page.contested && badge("contested", "warning"),
    page.conflict && badge("conflict", "danger"),
  ];
}

export function actor(name) {
  const isAgent = name.startsWith("agent:");
  const picture = isAgent ? "agent" : ["system", "gitmem"].includes(name) ? "sync" : "person";
  const attributes = { class: isAgent && "agent", title: name };
  return h("span.actor", attributes, icon(picture), name.replace(/^(agent|human):/, ""));
}

export function time(moment) {
  return h("time", { datetime: moment, title: new Date(moment).toLocaleString() }, ago(moment));
}

export function pathLink(path, query) {
  return h("a", { href: href(isPage(path) ? "page" : "file", path, query) }, path);
}

/** A server's message, with what it put between backticks set as code. */
export function withCode(text) {
  return text.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? h("code", piece) : piece));
}

export function errorText({ message, hint }) {
  return withCode([message, hint].filter(Boolean).map(asSentence).join(" "));
}

/** A message that starts with a path keeps that path's own case. */
export function asSentence(text) {
  return /^\S*[./]\w/.test(text) ? text[0] + sentence(text).slice(1) : sentence(text);
}
