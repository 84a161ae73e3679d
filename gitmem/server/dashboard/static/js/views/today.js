// The roadmap's rows that are due, and the active projects.

import { get } from "../api.js";
import { h } from "../dom.js";
import { day, localToday } from "../format.js";
import { current, href, setQuery } from "../router.js";
import { box, heading, item } from "../ui/blocks.js";
import { input } from "../ui/forms.js";
import { badge, withCode } from "../ui/labels.js";
import { blank, region } from "../ui/states.js";

export default async function today() {
  const onchange = () => {
    setQuery({ date: picker.value });
    plan.refresh();
  };
  const picker = input("date", { type: "date", "aria-label": "Day", onchange });
  const plan = region(async () => {
    const wanted = current().query.date || localToday();
    const { date, due, projects } = await get("today", { date: wanted });
    picker.value ||= date;
    const noRows = blank(
      "calendar",
      "Nothing is due",
      withCode("Dated rows of `plans/roadmap.md` show here on their day."),
    );
    const noProjects = blank(
      "folder",
      "No active projects",
      withCode("Each is a page under `plans/projects/`."),
    );
    return [
      box(`Due by ${day(date)}`, due.length ? due.map(dueRow) : noRows),
      box("Active projects", projects.length ? projects.map(projectRow) : noProjects),
    ];
  });
  await plan.ready;
  return h(".stack", heading("Today", "What the plans ask for.", picker), plan);
}

function dueRow({ date, tag, text, goal, overdue, path }) {
  return item(
    { icon: "calendar", tone: overdue && "warning" },
    h(
      ".inline",
      h("a.name", { href: href("page", path) }, text),
      overdue && badge("overdue", "warning"),
    ),
    h(".meta", badge(tag), h("span", day(date)), h("span", goal)),
  );
}

function projectRow({ path, title, updated }) {
  const link = { href: href("page", path) };
  return h(
    "a.row",
    link,
    h("strong.grow", title),
    updated && h("span.muted.small", `updated ${day(updated)}`),
  );
}
