// The team digest, `notes.md`.

import { getCard, post } from "../api.js";
import { h } from "../dom.js";
import { href } from "../router.js";
import { box, heading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { markdown } from "../ui/markdown.js";
import { blank } from "../ui/states.js";

const PATH = "notes.md";
const ABOUT = "The digest of filed notes. Agents fall back on it when a search finds nothing.";

export default async function notes() {
  if (!(await getCard(PATH))) {
    const state = blank(
      "file",
      "No team notes yet",
      "Consolidating the inbox writes the first digest.",
      button("Open the inbox", href("inbox")),
    );
    return h(".stack", heading("Team notes", ABOUT), box(null, state));
  }
  const rendered = await post("render", { path: PATH });
  const actions = [
    button("History", href("history", PATH), { icon: "history" }),
    button("Edit", href("edit", PATH), { icon: "pencil" }),
  ];
  return h(
    ".stack",
    heading("Team notes", ABOUT, actions),
    box(null, h(".sheet", markdown(rendered))),
  );
}
