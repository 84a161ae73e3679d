// Commits by day, stacked by who made them.

import { h } from "../dom.js";
import { day, grouped, number, plural } from "../format.js";

const NAMED_ACTORS = 4;
const DAY_MILLISECONDS = 86400000;

const total = (rows) => rows.reduce((sum, row) => sum + row.commits, 0);

export function activityPlot(activity, days) {
  const ranked = grouped(activity, (row) => row.actor).sort((a, b) => total(b[1]) - total(a[1]));
  const series = ranked.slice(0, NAMED_ACTORS);
  const others = ranked.slice(NAMED_ACTORS).flatMap(([, rows]) => rows);
  if (others.length) series.push(["others", others]);
  const dates = Array.from({ length: days }, (_, at) =>
    new Date(Date.now() - (days - 1 - at) * DAY_MILLISECONDS).toISOString().slice(0, 10),
  );
  const on = (date, rows) => total(rows.filter((row) => row.day === date));
  const top = Math.ceil(Math.max(1, ...dates.map((date) => on(date, activity))) / 2) * 2;
  const bars = dates.map((date) => {
    const parts = series.map(([, rows], at) =>
      h(`.series-${at}`, { style: { height: `${(100 * on(date, rows)) / top}%` } }),
    );
    return h("div", { title: `${day(date)}: ${plural(on(date, activity), "commit")}` }, parts);
  });
  const summary = `${plural(total(activity), "commit")} in the last ${days} days`;
  const keys = series.map(([name, rows], at) =>
    h(`span.key.series-${at}`, `${name} · ${number(total(rows))}`),
  );
  return h(
    ".stack.padded",
    h(
      ".plot",
      { role: "img", "aria-label": summary },
      h(
        ".scale",
        [top, top / 2, 0].map((mark) => h("span", number(mark))),
      ),
      h(".days", bars),
      h(
        ".dates",
        [0, days >> 1, days - 1].map((at) => h("span", day(dates[at]))),
      ),
    ),
    h(".meta", h("span.grow", summary), keys),
  );
}

/** `parts` are shares of the whole, from 0 to 1. */
export function meter(label, parts) {
  const percent = Math.min(100, Math.round(100 * parts.reduce((sum, part) => sum + part, 0)));
  const bars = parts.map((part, at) => h(`.series-${at}`, { style: { width: `${100 * part}%` } }));
  return h(".meter", { role: "meter", "aria-label": label, "aria-valuenow": percent }, bars);
}
