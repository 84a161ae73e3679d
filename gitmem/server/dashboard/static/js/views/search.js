// Hits for the header's search field, which refreshes `.results` as it is typed in.

import { get } from "../api.js";
import { arrowKeys, debounced, h } from "../dom.js";
import { day, localToday, plural } from "../format.js";
import { current, href, setQuery } from "../router.js";
import { banner, box, noteParts, partsShown } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { field, input, select } from "../ui/forms.js";
import { badge, flags, tag, trust, withCode } from "../ui/labels.js";
import { blank, region } from "../ui/states.js";

const STEP = 20;
const STATUSES = {
  "": "Active",
  superseded: "Superseded",
  retracted: "Retracted",
  expired: "Expired",
  any: "Any",
};

export default async function search({ query }) {
  let limit = partsShown() * STEP;
  let asked;
  const results = region(async () => {
    asked = location.hash;
    const showMore = async () => {
      limit += STEP;
      noteParts(limit / STEP);
      await results.refresh();
      results.querySelectorAll(".hit a.name")[limit - STEP]?.focus();
    };
    return found(current().query, limit, showMore);
  });
  results.classList.add("results");
  results.addEventListener("keydown", (event) => {
    const finder = document.querySelector(".finder input");
    if (event.key === "Escape") finder.focus();
    else arrowKeys(event, results.querySelectorAll(".hit a.name"), finder);
  });
  const [{ sources }] = await Promise.all([get("sources"), results.ready]);
  // Typing may have gone on while this view was not yet there to be refreshed.
  if (asked !== location.hash) results.refresh();
  return h(".stack", h("h1.unseen", "Search"), filters(query, sources, results), results);
}

function filters(query, sources, results) {
  const refresh = debounced(results.refresh, 150);
  const [firstDate, firstTime] = (query.at ?? "").split("T");
  const date = input("at", { type: "date", value: firstDate });
  const time = input("at", { type: "time", value: firstTime?.slice(0, 5) });
  const asOf = () => {
    if (time.value && document.activeElement === time) date.value ||= localToday();
    return date.value && [date.value, time.value].filter(Boolean).join("T");
  };
  const oninput = ({ target }) => {
    setQuery({ [target.name]: target.name === "at" ? asOf() : target.value.trim() });
    refresh();
  };
  const names = Object.fromEntries([["", "All"], ...sources.map(({ name }) => [name, name])]);
  return h(
    ".fields",
    { oninput },
    field("Source", select("source", names, query.source ?? "")),
    field("Status", select("status", STATUSES, query.status ?? "")),
    field("Tag", input("tag", { value: query.tag, placeholder: "Any" })),
    field("As of", date),
    field("Time", time),
  );
}

async function found({ q = "", source, status, tag, at }, limit, showMore) {
  const narrowed = { source, status: status || "active", tag, at, limit };
  if (!q.trim() && !source && !status && !tag) {
    const advice = [
      "Ask in your own words. ",
      h("code", '"exact phrase"'),
      " and ",
      h("code", "-word"),
      " work too.",
    ];
    return box(null, blank("search", "Search memory", advice));
  }
  const result = await (q.trim()
    ? get("search", { q, prefix: true, ...narrowed })
    : get("pages", narrowed));
  const hits = result.hits ?? result.pages;
  const notices = (result.notices ?? []).map((notice) => banner("accent", withCode(notice)));
  if (!hits.length) {
    const wider =
      status !== "any" &&
      button("Look in every status", href("search", "", { q, source, tag, at, status: "any" }));
    return [notices, box(null, blank("search", "Nothing found", coverage(result), wider))];
  }
  const title = hits.length === limit ? `First ${limit} results` : plural(hits.length, "result");
  const header = [h("h2.grow", { role: "status" }, title), h("span.muted.small", coverage(result))];
  const more =
    hits.length === limit && h(".more", button("Show more", showMore, { look: "quiet little" }));
  return [
    notices,
    box(
      header,
      hits.map((each) => hit(each, at)),
      more,
    ),
  ];
}

function coverage({ searched, total }) {
  if (!searched) return `${plural(total, "page")} with these filters.`;
  const terms = searched.terms.length ? ` for ${searched.terms.slice(0, 8).join(", ")}` : "";
  return `Searched ${plural(searched.pages, "page")} in ${searched.sources.join(", ") || "no source"}${terms}.`;
}

function hit(page, at) {
  const heading = page.heading !== page.title && page.heading;
  const address = /\.(md|markdown)$/i.test(page.path)
    ? href("page", page.path, { at, heading })
    : href("file", page.path, { at });
  const date = page.updated || page.date;
  return h(
    "article.hit",
    h(
      ".inline",
      h("a.name", { href: address }, page.title),
      flags(page),
    ),
    h(".meta", h("span", page.path, heading && ` › ${heading}`)),
    h("p", page.snippet ? highlighted(page) : page.summary),
    h(
      ".meta",
      h(".inline", badge(page.source), trust(page.trust), page.tags.slice(0, 6).map(tag)),
      page.agent && h("span", `by ${page.agent}`),
      date && h("span", day(date.slice(0, 10))),
    ),
  );
}

/** The server counts characters, where a string's own offsets count UTF-16 units. */
function highlighted({ snippet, highlights }) {
  const characters = [...snippet];
  const edges = [0, ...highlights.flat()];
  return edges.map((start, at) => {
    const text = characters.slice(start, edges[at + 1]).join("");
    return at % 2 ? h("mark", text) : text;
  });
}
