// The journal's last entries, newest first.

import { change } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { href } from "../router.js";
import { box, heading, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { form, input } from "../ui/forms.js";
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
    box(null, h(".padded", newEntry())),
    box(
      null,
      entries.length
        ? await Promise.all(entries.toReversed().map(row))
        : blank("book", "The journal is empty", "The first entry starts it."),
    ),
  );
}

function newEntry() {
  const submit = ({ text, title }) =>
    change("journal", { text, title: title || null }, "Entry added.");
  const title = input("title", {
    class: "grow",
    placeholder: "Title (optional)",
    "aria-label": "Title",
  });
  return form(
    { submit, draft: "journal", actions: [title, button("Add entry", null, { look: "primary" })] },
    h("textarea", {
      name: "text",
      rows: 2,
      required: true,
      placeholder: "What happened?",
      "aria-label": "New entry",
    }),
  );
}
