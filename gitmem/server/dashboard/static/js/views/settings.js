// Every setting, those of retrieval first.

import { h } from "../dom.js";
import { capital, grouped } from "../format.js";
import { setQuery } from "../router.js";
import { box, heading } from "../ui/blocks.js";
import { input } from "../ui/forms.js";
import { readSettings, sectionOf, settingRow } from "../ui/settings.js";
import { blank } from "../ui/states.js";

const RETRIEVAL = ["context", "search", "semantic"];

export default async function settings({ query }) {
  const settings = await readSettings();
  const isRetrieval = (setting) => RETRIEVAL.includes(sectionOf(setting));
  const titleOf = (setting) => (isRetrieval(setting) ? "Retrieval" : capital(sectionOf(setting)));
  const ordered = settings.toSorted((a, b) => isRetrieval(b) - isRetrieval(a));
  const boxes = grouped(ordered, titleOf).map(([title, own]) => box(title, own.map(settingRow)));
  const none = box(null, blank("search", "No setting matches", "Try fewer letters."));
  const narrow = (text) => {
    for (const each of boxes) {
      const rows = [...each.querySelectorAll(".row")];
      for (const row of rows)
        row.hidden = !row.textContent.toLowerCase().includes(text.toLowerCase());
      each.hidden = rows.every((row) => row.hidden);
    }
    none.hidden = boxes.some((each) => !each.hidden);
  };
  const oninput = ({ target }) => {
    setQuery({ q: target.value });
    narrow(target.value.trim());
  };
  narrow(query.q ?? "");
  return h(
    ".stack",
    heading("Settings", "A change is a commit to gitmem.yaml, and reaches every machine."),
    input("q", {
      type: "search",
      value: query.q,
      placeholder: "Filter settings",
      "aria-label": "Filter settings",
      oninput,
    }),
    boxes,
    none,
  );
}
