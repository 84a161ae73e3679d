// An attachment: shown if it is an image, and never opened as a document.

import { getFile } from "../api.js";
import { h } from "../dom.js";
import { nameOf, size } from "../format.js";
import { followMove, lastTrace } from "../moves.js";
import { box, pathHeading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { isImage, localImage } from "../ui/images.js";
import { blank } from "../ui/states.js";

const TEXT_NAME = /\.(csv|json|log|toml|tsv|txt|ya?ml)$/i;
const MOST_TEXT_BYTES = 2 ** 20;

export default async function file({ path, query: { at } }) {
  let data;
  try {
    data = await getFile(path, at);
  } catch (error) {
    const moving = error.status === 404 && !at && followMove(path, await lastTrace(path));
    if (moving) return moving;
    throw error;
  }
  const save = button("Download", () => download(data, nameOf(path)), { icon: "download" });
  return h(".stack", pathHeading(path, at, save), box(size(data.size), await content(path, data)));
}

async function content(path, data) {
  if (isImage(path))
    return h(".attachment.padded", localImage(h("img", { alt: path }), path, data));
  if (TEXT_NAME.test(path) && data.size <= MOST_TEXT_BYTES)
    return h("pre.source", await data.text());
  return blank("file", "No preview", "Download this file to open it.");
}

function download(data, name) {
  const address = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  h("a", { href: address, download: name }).click();
  URL.revokeObjectURL(address);
}
