// The notices that open every prompt.

import { change } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { box, heading, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { ask, field, input, select } from "../ui/forms.js";
import { badge } from "../ui/labels.js";
import { fragment } from "../ui/markdown.js";
import { blank } from "../ui/states.js";

const TONES = { info: "accent", warning: "warning", critical: "danger" };

export default async function pinned() {
  const notices = await get("pinned");
  return h(
    ".stack",
    heading(
      "Pinned context",
      "Every agent is given this first, whatever its task.",
      button("Pin a notice", () => askFor(), { icon: "plus", look: "primary" }),
    ),
    box(
      null,
      notices.length
        ? await Promise.all(notices.map(row))
        : blank(
            "pin",
            "Nothing is pinned",
            "Pin what no agent may miss, such as a freeze or an outage.",
          ),
    ),
  );
}

async function row(notice) {
  const { title, level, content } = notice;
  const putBack = () => change("pinned", { title, level, content }, "Notice pinned.");
  const remove = () => change("pinned/remove", { title }, "Notice removed.", putBack);
  const actions = [
    button(`Edit ${title}`, () => askFor(notice), { icon: "pencil", look: "little square" }),
    button(`Remove ${title}`, remove, { icon: "trash", look: "little square" }),
  ];
  return item(
    { icon: "pin", tone: TONES[level], actions },
    h(".inline", h("h2", title), badge(level, TONES[level])),
    await fragment("pinned.md", content),
  );
}

function askFor(notice) {
  const submit = (values) =>
    notice
      ? change("pinned/update", { ...values, originalTitle: notice.title }, "Notice saved.")
      : change("pinned", values, "Notice pinned.");
  ask(
    {
      title: notice ? "Edit the notice" : "Pin a notice",
      verb: "Save",
      submit,
      draft: `pinned:${notice?.title ?? ""}`,
    },
    field("Title", input("title", { value: notice?.title, required: true })),
    field(
      "Text",
      h("textarea", { name: "content", rows: 5, required: true, value: notice?.content }),
    ),
    field("Level", select("level", Object.keys(TONES), notice?.level ?? "info")),
  );
}
