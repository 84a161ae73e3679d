// What an editor shows when the page changed under it.

import { post } from "../api.js";
import { compareTexts } from "../diff/rows.js";
import { diffTable } from "../diff/table.js";
import { h } from "../dom.js";
import { banner, box } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";

const MERGED = "Both sets of changes are in the text below. Look it over, then save.";
const CLASHED =
  "The changes overlap. Between each set of markers, “current” is theirs and “copy” is yours: " +
  "keep the lines you want, delete the markers, then save.";

/**
 * `base` is the text that the edit began from, and `page` what is stored now, or `null` if it has
 * been deleted. `adopt(text, notice)` goes on from `page` with that text; `overwrite()` saves.
 */
export function staleNotice({ base, page, area, adopt, overwrite }) {
  if (!page) {
    const text = "This page was deleted or moved while you were editing. Your text is safe below.";
    return banner("danger", text, button("Save it again", overwrite, { look: "little" }));
  }
  const merge = async () => {
    const rivals = { path: page.path, base, current: page.text, edited: area.value };
    const { text, clean } = await post("merge", rivals);
    adopt(text, clean ? banner("accent", MERGED) : banner("warning", CLASHED));
  };
  return h(
    ".stack",
    banner(
      "danger",
      "This page changed while you were editing, so nothing was saved. Your text is safe below.",
      button("Merge both", merge, { look: "little primary" }),
      button("Overwrite theirs", overwrite, { look: "little danger" }),
    ),
    box("What changed meanwhile", diffTable(compareTexts(base, page.text))),
  );
}
