// The one place where a string becomes markup: the HTML that the server has sanitised.

import { getFile, post } from "../api.js";
import { h } from "../dom.js";
import { current, href } from "../router.js";
import { banner } from "./blocks.js";
import { icon } from "./icons.js";
import { localImage, remoteImage } from "./images.js";

const ID_PREFIX = "user-content-";
const policy = window.trustedTypes?.createPolicy("sanitised", { createHTML: (html) => html });

/** `rendered` is a reply of `/api/render`. */
export function markdown(rendered, at) {
  const body = h(".markdown");
  body.innerHTML = policy ? policy.createHTML(rendered.html) : rendered.html;
  body.querySelectorAll("img").forEach((image) => showImage(image, at));
  for (const link of body.querySelectorAll("a[href]:not([href^='#'])")) link.target = "_blank";
  if (rendered.truncated) {
    body.prepend(banner("accent", "This page is very long. Its source shows all of it."));
  }
  return body;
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

/** Gives each heading a link to itself, and marks the one that the address names. */
export function withAnchors(body) {
  const { view, path, query } = current();
  for (const target of body.querySelectorAll("[id]")) {
    const heading = target.id.slice(ID_PREFIX.length);
    if (query.heading && lettersOf(heading) === lettersOf(query.heading))
      target.dataset.target = "";
    if (target.matches("a")) continue;
    const address = href(view, path, { ...query, heading });
    target.prepend(
      h("a.anchor", { href: address, "aria-hidden": "true", tabindex: -1 }, icon("link")),
    );
  }
  return body;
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
