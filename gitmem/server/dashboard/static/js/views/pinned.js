// The notices that open every prompt.

import { change, report, undoWritten } from "../actions.js";
import { get, getCard, request } from "../api.js";
import { h } from "../dom.js";
import { href } from "../router.js";
import { banner, box, heading, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { ask, field, input, select } from "../ui/forms.js";
import { badge, pathLink } from "../ui/labels.js";
import { fragment } from "../ui/markdown.js";
import { blank } from "../ui/states.js";

const TONES = { info: "accent", warning: "warning", critical: "danger" };
const PATH = "pinned.md";
const SQUARE = {
  edit: { icon: "pencil", look: "little square" },
  remove: { icon: "trash", look: "little square" },
};

export default async function pinned() {
  const [{ pinned: notices, other_text: otherText }, card] = await Promise.all([
    get("notices"),
    getCard(PATH),
  ]);
  const rows = await Promise.all([
    ...(otherText ? [handWritten(otherText)] : []),
    ...notices.map((notice) => row(notice, draftName(notice, notices))),
  ]);
  const advice = "Pin what no agent may miss, such as a freeze or an outage.";
  return h(
    ".stack",
    heading(
      "Pinned context",
      "Every agent is given this first, whatever its task.",
      button("Pin a notice", () => askFor(null, "pinned:"), { icon: "plus", look: "primary" }),
    ),
    card &&
      card.status !== "active" &&
      banner("warning", [pathLink(PATH), ` is ${card.status}, so no agent is given any of this.`]),
    box(null, rows.length ? rows : blank("pin", "Nothing is pinned", advice)),
  );
}

/** Two machines may each have pinned a notice of one title. */
function draftName(notice, notices) {
  const place = notices.filter(({ title }) => title === notice.title).indexOf(notice);
  return `pinned:${notice.title}${place ? `:${place}` : ""}`;
}

async function handWritten(text) {
  const actions = button(`Edit ${PATH}`, href("edit", PATH), SQUARE.edit);
  return item(
    { icon: "file", actions },
    h("p.muted.small", `Written in ${PATH}, outside any notice`),
    await fragment(PATH, text),
  );
}

async function row(notice, draft) {
  const { title, level, text, version } = notice;
  const query = { title, if_version: version };
  const remove = () =>
    report(request("DELETE", "notices", { query }), "Notice removed.", undoWritten);
  const actions = [
    button(`Edit ${title}`, () => askFor(notice, draft), SQUARE.edit),
    button(`Remove ${title}`, remove, SQUARE.remove),
  ];
  return item(
    { icon: "pin", tone: TONES[level], actions },
    h(".inline", h("h2", title), badge(level, TONES[level])),
    await fragment(PATH, text),
  );
}

function update(notice, values) {
  const ifChanged = (name) => (values[name] === notice[name] ? null : values[name]);
  const body = {
    title: notice.title,
    if_version: notice.version,
    new_title: ifChanged("title"),
    text: ifChanged("text"),
    level: ifChanged("level"),
  };
  return report(request("PATCH", "notices", { body }), "Notice saved.");
}

function askFor(notice, draft) {
  const submit = ({ title, content, level }) => {
    const values = { title, text: content, level };
    return notice ? update(notice, values) : change("notices", values, "Notice pinned.");
  };
  const text = h("textarea", { name: "content", rows: 5, required: true, value: notice?.text });
  ask(
    { title: notice ? "Edit the notice" : "Pin a notice", verb: "Save", submit, draft },
    field("Title", input("title", { value: notice?.title, required: true })),
    field("Text", text),
    field("Level", select("level", Object.keys(TONES), notice?.level ?? "info")),
  );
}
