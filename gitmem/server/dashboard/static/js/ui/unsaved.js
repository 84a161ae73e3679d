import { h } from "../dom.js";
import { draftsUnder } from "../drafts.js";
import { href } from "../router.js";
import { banner } from "./blocks.js";

const KINDS = {
  edit: (path) => [href("edit", path), path],
  new: (path) => [href("new", path), `a new page ${path && `at ${path}`}`],
  conflict: (path) => [href("conflicts", path), `a merge of ${path}`],
};

/** A link to each draft of these kinds, or nothing if there is none. */
export function unsaved(kinds = Object.keys(KINDS)) {
  const links = kinds
    .flatMap((kind) => draftsUnder(`${kind}:`).map(KINDS[kind]))
    .map(([address, label]) => h("a", { href: address }, label));
  return links.length > 0 && banner("warning", h(".inline", "Unsaved drafts:", links));
}
