// Notes that wait to be filed.

import { asShown, change } from "../actions.js";
import { get, post } from "../api.js";
import { h } from "../dom.js";
import { day, plural } from "../format.js";
import { href, reload } from "../router.js";
import { isOperator } from "../session.js";
import { box, heading, inParts, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { composer } from "../ui/composer.js";
import { ask, field, input } from "../ui/forms.js";
import { badge } from "../ui/labels.js";
import { problemRows } from "../ui/problems.js";
import { blank } from "../ui/states.js";
import { toast } from "../ui/toasts.js";

const CATEGORIES = ["architecture", "conventions", "project-notes", "build-reports", "reviews"];

export default async function inbox() {
  const { notes, eligible, threshold, problems } = await get("inbox");
  const header = [
    h("h2.grow", plural(notes.length, "note")),
    h("span.muted.small", `${eligible} of the ${threshold} that start a consolidation`),
  ];
  const rows = await inParts(notes.toReversed(), noteRow);
  return h(
    ".stack",
    heading(
      "Inbox",
      "Fresh findings. They are searchable now, and consolidation files them.",
      isOperator() &&
        button("Consolidate", () => consolidate(notes), { icon: "layers", disabled: !eligible }),
    ),
    composer("inbox", {
      label: "Quick note",
      placeholder: "Something worth remembering",
      verb: "Add note",
      done: "Note added.",
    }),
    problems.length > 0 && box("Notes to mend", await problemRows(problems)),
    notes.length
      ? box(header, rows)
      : box(
          null,
          blank("inbox", "The inbox is empty", "Notes from agents and people arrive here."),
        ),
  );
}

function noteRow(note) {
  const { path: name, pinned } = note;
  const shown = { name, if_version: note.version };
  const actions = isOperator() && [
    button("Persist", () => change("inbox/persist", shown, "Added to the team notes."), {
      look: "little",
      title: "Copy it, whole, into the team notes",
    }),
    button("Promote", () => askToPromote(note), {
      look: "little",
      title: "File it, whole, under a category",
    }),
    pinned
      ? button("Unpin", () => change("inbox/unpin", { name }, "Note unpinned."), {
          icon: "pin",
          look: "little square accent",
        })
      : button("Keep in the inbox", () => change("inbox/pin", { name }, "Note pinned."), {
          icon: "pin",
          look: "little square",
        }),
  ];
  return item(
    { actions },
    h(
      ".inline",
      h("a.name", { href: href("page", note.path) }, note.title),
      pinned && badge("pinned", "accent"),
    ),
    h("p.muted", note.preview),
    h(
      ".meta",
      h("strong", note.agent),
      note.date && h("span", day(note.date)),
      note.project && h("span", note.project),
      badge(note.category),
    ),
  );
}

function askToPromote(note) {
  const shown = { name: note.path, if_version: note.version };
  const submit = ({ category }) =>
    change("inbox/promote", { ...shown, category }, `Filed under ${category}.`);
  ask(
    { title: "Promote this note", verb: "Promote", submit },
    h("p", h("strong", note.title), " becomes a page of its own, and the note is archived."),
    field(
      "Category",
      input("category", { value: note.category, list: "categories", required: true }),
      `${CATEGORIES.join(", ")}, or one of your own.`,
    ),
    h(
      "datalist",
      { id: "categories" },
      CATEGORIES.map((value) => h("option", { value })),
    ),
  );
}

async function consolidate(notes) {
  const body = { force: true, if_paths: notes.map(({ path }) => path) };
  const { filed, model_error } = await asShown(post("consolidate", body));
  toast(`Filed ${plural(filed.length, "note")}.`);
  if (model_error) toast(`The model was not used: ${model_error}`, { tone: "warning" });
  reload();
}
