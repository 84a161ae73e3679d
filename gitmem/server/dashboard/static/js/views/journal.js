// The journal's last entries, newest first.

import { get } from "../api.js";
import { h } from "../dom.js";
import { href } from "../router.js";
import { box, heading, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { composer } from "../ui/composer.js";
import { fragment } from "../ui/markdown.js";
import { blank } from "../ui/states.js";

const SHOWN = 15;

export default async function journal() {
  const { entries } = await get("journal", { limit: SHOWN });
  const row = async ({ title, text, path }) => item({}, h("h2", title), await fragment(path, text));
  const whole =
    entries.length > 0 && button("Whole journal", href("page", entries[0].path), { icon: "book" });
  return h(
    ".stack",
    heading("Journal", "What happened, in order. Entries are added, and never rewritten.", whole),
    composer("journal", {
      label: "New entry",
      placeholder: "What happened?",
      verb: "Add entry",
      done: "Entry added.",
    }),
    box(
      null,
      entries.length
        ? await Promise.all(entries.toReversed().map(row))
        : blank("book", "The journal is empty", "The first entry starts it."),
    ),
  );
}
