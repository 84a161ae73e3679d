// The one place where a string becomes markup: the HTML that the server has sanitised.

import { getFile, post } from "../api.js";
import { h } from "../dom.js";
import { current, href, placeOf } from "../router.js";
import { banner } from "./blocks.js";
import { icon } from "./icons.js";
import { localImage, remoteImage } from "./images.js";

const ID_PREFIX = "user-content-";
const HEADINGS = "h1, h2, h3, h4, h5, h6";
const MOST_EMBEDS = 20;
const policy = window.trustedTypes?.createPolicy("sanitised", { createHTML: (html) => html });

/** `rendered` is a reply of `/api/render`. */
export function markdown(rendered, at) {
  const body = withoutEmbeds(rendered, at);
  const embeds = [...body.querySelectorAll("a.embed[href^='#/page/']")];
  embeds.slice(0, MOST_EMBEDS).forEach(showEmbed);
  return body;
}

function withoutEmbeds(rendered, at) {
  const body = h(".markdown", { onclick: followFootnote });
  body.innerHTML = policy ? policy.createHTML(rendered.html) : rendered.html;
  body.querySelectorAll("img").forEach((image) => showImage(image, at));
  for (const node of body.querySelectorAll("[data-style]")) node.style.cssText = node.dataset.style;
  for (const link of body.querySelectorAll("a[href]:not([href^='#'])")) link.target = "_blank";
  if (rendered.truncated) {
    body.prepend(banner("accent", "This page is very long. Its source shows all of it."));
  }
  return body;
}

/** In place, so that it works in a draft's preview too. */
function followFootnote(event) {
  const link = event.target.closest(".footnote-ref a[href], a.footnote-backref[href]");
  const target = link && named(event.currentTarget, placeOf(link.hash).query.heading ?? "");
  if (!target) return;
  event.preventDefault();
  target.scrollIntoView({ block: "center" });
  (target.querySelector(".footnote-backref") ?? target).focus({ preventScroll: true });
}

/** Puts the page, section or block that `![[...]]` names under its link. Its own stay links. */
async function showEmbed(link) {
  const { path, query } = placeOf(link.hash);
  link.ariaBusy = "true";
  const rendered = await post("render", { path, at: query.at }).catch(() => null);
  link.ariaBusy = null;
  if (!rendered) return;
  const body = withoutEmbeds(rendered, query.at);
  if (query.heading) {
    const start = named(body, query.heading);
    if (!start) return;
    body.replaceChildren(...partFrom(start));
  }
  for (const node of body.querySelectorAll("[id]")) node.removeAttribute("id");
  const frame = h(".embedded");
  link.replaceWith(frame);
  frame.append(link, body);
}

/** A block, or a heading with all below it up to the next of its rank. */
function partFrom(start) {
  if (start.matches("li")) return [h("ul", start)];
  const part = [start];
  const ends = (node) => !node || (node.matches(HEADINGS) && node.tagName <= start.tagName);
  while (start.matches(HEADINGS) && !ends(part.at(-1).nextElementSibling)) {
    part.push(part.at(-1).nextElementSibling);
  }
  return part;
}

/** The same, under the title from its frontmatter if it has no heading of its own. */
export function titled(rendered, at) {
  const body = markdown(rendered, at);
  if (rendered.meta.title && !body.querySelector("h1")) body.prepend(h("h1", rendered.title));
  return body;
}

/** A piece of the page at `path`, such as one entry. */
export async function fragment(path, text) {
  // The blank line keeps a leading rule from being read as frontmatter.
  return markdown(await post("render", { path, text: `\n${text}` }));
}

/** Gives each heading a link to itself, and marks the heading or block that the address names. */
export function withAnchors(body) {
  const { view, path, query } = current();
  const target = query.heading && named(body, query.heading);
  if (target) {
    target.dataset.target = "";
    target.closest("details")?.setAttribute("open", "");
  }
  for (const heading of body.querySelectorAll(`:is(${HEADINGS})[id]`)) {
    const address = href(view, path, { ...query, heading: anchorOf(heading) });
    heading.prepend(
      h("a.anchor", { href: address, "aria-hidden": "true", tabindex: -1 }, icon("link")),
    );
  }
  return body;
}

const anchorOf = (node) => node.id.slice(ID_PREFIX.length);

function named(body, anchor) {
  const nodes = [...body.querySelectorAll("[id]")];
  return (
    nodes.find((node) => anchorOf(node) === anchor) ??
    nodes.find((node) => lettersOf(anchorOf(node)) === lettersOf(anchor))
  );
}

/** Tools differ in how they spell an anchor, and a search hit gives the heading's own words. */
function lettersOf(heading) {
  return heading
    .normalize()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

function showImage(image, at) {
  const source = image.dataset.src ?? "";
  const absent = () =>
    image.replaceWith(h("span.muted", icon("image"), " ", image.alt || "No image"));
  if (source.startsWith("file:")) {
    const path = source.slice("file:".length);
    getFile(path, at)
      .then((file) => localImage(image, path, file))
      .catch(absent);
  } else if (source.startsWith("data:")) image.src = source;
  else if (URL.canParse(source, location) && source)
    image.replaceWith(remoteImage(source, image.alt));
  else absent();
}
