// What agents have learnt from feedback, and how well each lesson is supported.

import { change } from "../actions.js";
import { get, post } from "../api.js";
import { h } from "../dom.js";
import { day, grouped, plural } from "../format.js";
import { href, reload } from "../router.js";
import { isOperator, isPerson } from "../session.js";
import { box, heading, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { ask, field, input, select } from "../ui/forms.js";
import { badge } from "../ui/labels.js";
import { meter } from "../ui/plot.js";
import { settingsBox } from "../ui/settings.js";
import { blank } from "../ui/states.js";
import { toast } from "../ui/toasts.js";

const KINDS = ["preference", "correction", "do-more", "do-less", "constraint"];
const LEAST_SCALE = 4;

export default async function lessons() {
  const [{ lessons }, settings] = await Promise.all([
    get("lessons"),
    settingsBox("Settings", "lessons"),
  ]);
  const scale = Math.max(LEAST_SCALE, ...lessons.map((lesson) => lesson.evidence));
  const stores = grouped(lessons, (lesson) => lesson.path).map(([, own]) => {
    const title = h("h2.grow", own[0].agent ? `For ${own[0].agent}` : "For every agent");
    const project = own[0].project && badge(own[0].project, "accent");
    return box(
      [title, project],
      own.map((lesson) => row(lesson, scale)),
    );
  });
  return h(
    ".stack",
    heading(
      "Lessons",
      "Active lessons go into every prompt. Provisional ones wait for more evidence.",
      isPerson() && button("Edit on Home", href("home"), { icon: "pencil" }),
      isOperator() &&
        button("Fold signals", fold, {
          icon: "layers",
          title: "Count the waiting feedback into lessons now",
        }),
      button("Give feedback", askForSignal, { icon: "plus", look: "primary" }),
    ),
    stores.length
      ? stores
      : box(
          null,
          blank("bulb", "No lessons yet", "Feedback becomes a lesson when signals are folded."),
        ),
    settings,
  );
}

function row(lesson, scale) {
  const { text, evidence, provisional, last } = lesson;
  const actions = h(
    ".evidence.stack.tight",
    h("span.muted.small", `Evidence ${evidence}`),
    meter("Evidence", [evidence / scale]),
  );
  return item(
    { actions },
    h("p", text),
    h(
      ".meta",
      h(
        ".inline",
        provisional ? badge("provisional", "warning") : badge("active", "good"),
        badge(lesson.kind),
      ),
      h("span", `${lesson.src.replace("_", "-")}, ${lesson.conf} confidence`),
      last && h("span", `last seen ${day(last)}`),
    ),
  );
}

async function fold() {
  const { signals, pruned } = await post("lessons/fold");
  toast(`Folded ${plural(signals, "signal")}, and pruned ${plural(pruned.length, "lesson")}.`);
  reload();
}

function askForSignal() {
  const submit = ({ text, kind, agent }) =>
    change(
      "lessons/signal",
      { text, kind, agent: agent || null },
      "Recorded. It counts at the next fold.",
    );
  ask(
    { title: "Give feedback", verb: "Record", submit, draft: "signal" },
    field("What should agents do?", h("textarea", { name: "text", rows: 3, required: true })),
    h(
      ".fields",
      field("Kind", select("kind", KINDS, KINDS[0])),
      isPerson() && field("Agent", input("agent", { placeholder: "Every agent" })),
    ),
  );
}
