// What was remembered, by day. Each action names the version of the item that was shown.

import { change, restore } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { capital, day, grouped } from "../format.js";
import { current, href, reload, setQuery } from "../router.js";
import { box, growing, item, noteParts } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { ask, field, select } from "../ui/forms.js";
import { actor, badge, withCode } from "../ui/labels.js";
import { blank } from "../ui/states.js";

const STEP = 25;
const DAY_MILLISECONDS = 86400000;
const ICONS = {
  finding: "bulb",
  note: "inbox",
  episode: "history",
  rule: "pin",
  lesson: "pin",
  feedback: "pin",
  fact: "table",
};
const FILTERS = [
  ["project", "projects"],
  ["person", "people"],
  ["client", "clients"],
];

/** The filter that has the view drawn again, and so gets the focus back. */
let wasUsed = null;

export async function learned() {
  const { project, person, client } = current().query;
  let reply;
  const rows = await growing(async (parts) => {
    reply = await get("learned", { project, person, client, limit: parts * STEP });
    const days = grouped(reply.items, ({ time }) => dayName(time));
    const drawn = days.flatMap(([name, items]) => [h("h3.date", name), ...items.map(row)]);
    return { rows: drawn, isLast: !reply.has_more };
  });
  const filters = FILTERS.map(([name, plural]) => filter(name, plural, reply[plural]));
  const nothing =
    project || person || client
      ? blank("search", "Nothing fits", "Nothing that holds now was learned under these filters.")
      : blank("bulb", "Nothing learned yet", withCode("`gitmem setup` connects your agents."));
  const header = [h("h2.grow", "Learned"), h(".filters-inline", filters)];
  return box(header, reply.items.length ? rows : nothing);
}

function filter(name, plural, values) {
  const chosen = current().query[name] ?? "";
  const onchange = ({ target }) => {
    setQuery({ [name]: target.value });
    noteParts(1);
    wasUsed = name;
    reload();
  };
  const attributes = { "aria-label": capital(name), autofocus: wasUsed === name, onchange };
  if (wasUsed === name) wasUsed = null;
  const control = select(name, [...new Set(["", ...values, chosen])], chosen, attributes);
  control.options[0].textContent = `All ${plural}`;
  return control;
}

function dayName(time) {
  const daysAgo = (days) => day(new Date(Date.now() - days * DAY_MILLISECONDS).toISOString());
  return { [daysAgo(0)]: "Today", [daysAgo(1)]: "Yesterday" }[day(time)] ?? day(time);
}

function row(belief) {
  const { kind, path, title, summary, text } = belief;
  const look = "quiet little";
  const edit = text === null ? href("edit", path) : () => askToEdit(belief);
  const actions = [
    button("Edit", edit, { look }),
    button("Replace", () => askToReplace(belief), { look }),
    button("Forget", () => forget(belief), { look: `${look} danger` }),
  ];
  const name = title && [h("strong", title), kind === "fact" ? ": " : h("br")];
  return item(
    { icon: ICONS[kind] },
    h("p.lines", name, inWords(summary)),
    h(".inline", about(belief), h(".actions", actions)),
  );
}

/** Without the line breaks that only wrap its source, and with code and bold type set as such. */
function inWords(text) {
  const pieces = text.replace(/(\S)\n *(?=\p{L})/gu, "$1 ").split(/(?<!\S)\*\*([^*`\n]+)\*\*/);
  return pieces.map((piece, at) => (at % 2 ? h("strong", piece) : withCode(piece)));
}

function about({ kind, path, agent, project, person, client, time, ...rest }) {
  const writer = rest.actor === "operator" && person ? `human:${person}` : rest.actor;
  const clock = new Date(time).toLocaleTimeString("en", { timeStyle: "short" });
  const name = writer.split(":").at(-1);
  return h(
    ".meta.grow",
    h("a", { href: href("page", path), title: path }, capital(kind), agent && ` for ${agent}`),
    rest.is_provisional && badge("not given yet", "warning"),
    project && badge(project, "accent"),
    path.startsWith("@user-") && badge("private"),
    actor(writer),
    person && person !== name && h("span", `with ${person}`),
    client && h("span", client),
    h("time", { datetime: time }, clock),
  );
}

const shown = ({ path, version }) => ({ path, if_version: version });

function forget(belief) {
  const undo = (written) => restore({ path: written.path, version: written.version ?? "" });
  return change("learned/forget", shown(belief), "Forgotten.", undo);
}

function askToEdit(belief) {
  const { kind, path, title, text } = belief;
  const submit = ({ text }) => change("learned/edit", { ...shown(belief), text }, "Saved.");
  const label = kind === "fact" ? `Value of ${title}` : "Text";
  ask(
    { title: `Edit this ${kind}`, verb: "Save", submit, draft: draftName("edit", belief) },
    field(label, textArea(text), "Only the words change. The old ones stay in the history."),
    h("p.muted.small", path),
  );
}

function askToReplace(belief) {
  const { kind, title, summary } = belief;
  const submit = ({ text }) => change("learned/replace", { ...shown(belief), text }, "Replaced.");
  const help =
    kind === "fact"
      ? "The old value's note and source go with it."
      : "It is stored as your word, for the same agents and project. The old one no longer counts.";
  ask(
    { title: `Replace this ${kind}`, verb: "Replace", submit, draft: draftName("replace", belief) },
    h("p.lines.muted", title && `${title}: `, summary),
    field(kind === "fact" ? "New value" : "What holds now", textArea(""), help),
  );
}

/** Not by version, so that what was typed is still there after a refusal. */
function draftName(verb, { kind, path, title, text }) {
  return `learned:${verb}:${path}:${{ fact: title, lesson: text }[kind] ?? ""}`;
}

function textArea(value) {
  const rows = Math.min(Math.max(value.split("\n").length + 1, 3), 14);
  return h("textarea", { name: "text", rows, required: true }, value);
}
