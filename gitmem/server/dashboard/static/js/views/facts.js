// Facts, by namespace and subject.

import { change, report, undoWritten } from "../actions.js";
import { get, request } from "../api.js";
import { debounced, h } from "../dom.js";
import { day, grouped } from "../format.js";
import { current, href, setQuery } from "../router.js";
import { box, heading, inParts, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { ask, field, input } from "../ui/forms.js";
import { badge } from "../ui/labels.js";
import { blank, region } from "../ui/states.js";

export default async function facts({ query }) {
  const list = region(() => subjects(current().query.q));
  const refresh = debounced(list.refresh, 150);
  const oninput = ({ target }) => {
    setQuery({ q: target.value });
    refresh();
  };
  await list.ready;
  return h(
    ".stack",
    heading(
      "Facts",
      "One value for each subject and predicate. Former values stay in the history.",
      button("Set a fact", () => askFor({}), { icon: "plus", look: "primary" }),
    ),
    input("q", {
      type: "search",
      value: query.q,
      placeholder: "Filter facts",
      "aria-label": "Filter facts",
      oninput,
    }),
    list,
  );
}

async function subjects(q) {
  const { facts } = await get("facts", { q: q?.trim() });
  if (!facts.length) {
    return box(
      null,
      q
        ? blank("search", "No fact matches", "Try fewer words.")
        : blank("table", "No facts yet", "Keep ports, owners and versions here."),
    );
  }
  const draw = ([path, own]) => {
    const title = h(
      "a.name",
      { href: href("page", path) },
      h("span.muted", `${own[0].namespace} / `),
      own[0].subject,
    );
    return box(h("h2.grow", title), own.map(row));
  };
  return inParts(
    grouped(facts, (fact) => fact.path),
    draw,
    30,
  );
}

function row(fact) {
  const { predicate, value, source, note, confidence, updated, contested } = fact;
  const actions = [
    button(`Edit ${predicate}`, () => askFor(fact), { icon: "pencil", look: "little square" }),
    button(`Delete ${predicate}`, () => remove(fact), { icon: "trash", look: "little square" }),
  ];
  const details = [
    fact.project && `in ${fact.project}`,
    note,
    source && `from ${source}`,
    confidence !== null && `confidence ${confidence}`,
    updated && day(updated),
  ];
  return item(
    { actions },
    h("p.lines", h("strong", `${predicate}: `), value),
    h(
      ".meta",
      contested.map((other) => badge(`also set to ${other}`, "warning")),
      details.filter(Boolean).map((text) => h("span", text)),
    ),
  );
}

/** `fact` is as it was shown, or empty for a new one, which must not replace one that exists. */
async function set(fact, values) {
  if (fact.value && !values.value.trim()) {
    throw new Error("give a value, or cancel and delete the fact");
  }
  const { confidence, tags, project, version = "" } = fact;
  const body = { ...values, confidence, tags, project, if_version: version };
  await change("facts", body, "Fact set.");
}

function remove({ namespace, subject, predicate, project, version }) {
  const query = { namespace, subject, predicate, project, if_version: version };
  return report(request("DELETE", "facts", { query }), "Fact deleted.", undoWritten);
}

function askFor(fact) {
  const part = (label, name) =>
    field(label, input(name, { value: fact[name], required: true, readonly: Boolean(fact.path) }));
  ask(
    {
      title: "Set a fact",
      verb: "Set",
      submit: (values) => set(fact, values),
      draft: `fact:${fact.path ?? ""}:${fact.predicate ?? ""}`,
    },
    h(
      ".fields",
      part("Namespace", "namespace"),
      part("Subject", "subject"),
      part("Predicate", "predicate"),
    ),
    field(
      "Value",
      h("textarea", { name: "value", rows: 2, value: fact.value, autofocus: Boolean(fact.path) }),
    ),
    h(
      ".fields",
      field("Source (optional)", input("source", { value: fact.source })),
      field("Note (optional)", input("note", { value: fact.note })),
    ),
  );
}
