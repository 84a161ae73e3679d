// The health of the base at a glance.

import { events, get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { number, plural, short } from "../format.js";
import { counts, onStatus, readStatus, STATES } from "../health.js";
import { current, href, setQuery } from "../router.js";
import { isOperator, me } from "../session.js";
import { banner, box, heading, item, properties } from "../ui/blocks.js";
import { button, segments } from "../ui/buttons.js";
import { badge, errorText, time } from "../ui/labels.js";
import { activityPlot } from "../ui/plot.js";
import { region } from "../ui/states.js";
import { toast } from "../ui/toasts.js";

const SPANS = { 7: "Week", 30: "Month", 90: "Quarter" };

export default async function status() {
  const [first, schedule] = await Promise.all([readStatus(), isOperator() && get("jobs")]);
  const [alarms, numbers, boxes] = [h(".region.stack"), h("div"), h(".columns")];
  const draw = (state) => {
    redraw(alarms, troubles(state));
    redraw(numbers, !state.error && figures(state));
    redraw(boxes, !state.error && [syncBox(state), machineBox(state)]);
  };
  draw(first);
  onStatus(draw, "status view");
  return h(
    ".stack",
    heading(
      "Status",
      `${me.base}, served by gitmem ${me.version}.`,
      button("Sync now", sync, { icon: "sync" }),
    ),
    alarms,
    numbers,
    isOperator() && activity(),
    boxes,
    schedule && jobsBox(schedule),
  );
}

/** Only if it would read differently, as the focus and any selection are lost. */
function redraw(part, content) {
  const fresh = h("div", content);
  if (fresh.textContent !== part.textContent) fill(part, [...fresh.childNodes]);
}

function troubles(status) {
  if (status.error) return banner("danger", errorText(status.error));
  const failing = [status, ...status.repositories].filter((each) => each.last_error);
  return failing.map(({ source, state, last_error: error }) =>
    banner(
      "danger",
      [source && h("strong", `${source}: `), errorText(error)],
      state === "held" && isOperator() && button("Review", href("holds"), { look: "little" }),
    ),
  );
}

function figures({ pages }) {
  const figure = (label, view, amount, tone) =>
    h(
      "a.box",
      { href: href(view), class: amount > 0 && tone },
      h("span.muted", label),
      h("strong", number(amount)),
    );
  return h(
    ".figures",
    figure("Pages", "pages", pages),
    figure("Proposals", "proposals", counts.proposals),
    figure("Conflicts", "conflicts", counts.conflicts, "danger"),
    isOperator() && figure("Holds", "holds", counts.holds, "danger"),
    figure("Problems", "problems", counts.problems, "warning"),
  );
}

function activity() {
  const span = () => (current().query.days in SPANS ? current().query.days : "30");
  const plot = region(async () => {
    const days = Number(span());
    return activityPlot((await get("activity", { days })).activity, days);
  });
  const choose = (days) => {
    setQuery({ days });
    plot.refresh();
  };
  return box([h("h2.grow", "Activity"), segments("Span", SPANS, span(), choose)], plot);
}

const stateBadge = (state) => badge(...STATES[state].slice(0, 2));

function syncBox(state) {
  const isLocal = state.state === "local";
  const remote = isLocal
    ? ["None. Set one with ", h("code", "gitmem remote URL"), "."]
    : state.remote;
  const toPull = state.state === "offline" ? "and the remote may have more" : `${number(state.behind)} to pull`;
  const pairs = [
    remote && ["Remote", remote],
    ["Branch", [state.branch, state.head && [" at ", h("code", short(state.head))]]],
    !isLocal && ["Commits", `${number(state.ahead)} to push, ${toPull}`],
    !isLocal && ["Last sync", state.synced_at ? time(state.synced_at) : "Never"],
    ...state.repositories.map((other) => [other.source, stateBadge(other.state)]),
  ];
  return box([h("h2.grow", "Sync"), stateBadge(state.state)], h(".padded", properties(pairs)));
}

function machineBox({ daemon, index_lag, uncommitted, pages }) {
  const reindex = async () => toast(`Indexed ${plural((await post("reindex")).pages, "page")}.`);
  const pairs = [
    [
      "Daemon",
      daemon ? [`Running as process ${daemon.pid}, started `, time(daemon.since)] : "Not running",
    ],
    ["Index", `${plural(pages, "page")} searchable`],
    [
      "Not yet folded",
      index_lag ? `${plural(index_lag, "recent change")}, already searchable` : "Nothing",
    ],
    ["Uncommitted", uncommitted.length ? plural(uncommitted.length, "file") : "Nothing"],
  ];
  const rebuild = isOperator() && button("Rebuild the index", reindex, { look: "little" });
  return box([h("h2.grow", "Index and daemon"), rebuild], h(".padded", properties(pairs)));
}

function jobsBox({ enabled, jobs }) {
  const row = (job) =>
    h(
      "div",
      h(
        ".row",
        h(".grow.inline", h("strong", job.name), h("span.muted", job.schedule)),
        h("span.muted.small.roomy", job.last_run ? ["ran ", time(job.last_run)] : "never run"),
        job.error
          ? badge("failed", "danger")
          : job.enabled && enabled
            ? badge("on", "good")
            : badge("off"),
      ),
      (job.error || job.warning) &&
        item({ icon: "alert", tone: "warning" }, job.error || job.warning),
    );
  const settings = button(
    enabled ? "Settings" : "Turn them on",
    href("settings", "", { q: "jobs." }),
    { look: "little" },
  );
  return box([h("h2.grow", "Scheduled jobs"), settings], jobs.map(row));
}

async function sync() {
  try {
    const { state, pulled, pushed, notices } = await post("sync");
    const moved = `Pulled ${plural(pulled, "commit")}, and pushed ${number(pushed)}.`;
    toast(state === "local" ? `${moved} The shared pages have no remote.` : moved);
    notices.forEach((notice) => toast(notice, { tone: "warning" }));
  } finally {
    // A sync that failed has changed the status too.
    events.dispatchEvent(new Event("write"));
  }
}
