// The list of `gitmem review`. Each button sends back the versions that its item was shown with.

import { change, undoWritten } from "../actions.js";
import { get } from "../api.js";
import { compareTexts, parseUnified } from "../diff/rows.js";
import { diffTable } from "../diff/table.js";
import { h } from "../dom.js";
import { capital, day, number } from "../format.js";
import { current, href, reload, setQuery } from "../router.js";
import { banner, box } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { asSentence, badge, count, withCode } from "../ui/labels.js";

const FIRST = 3;
const STEP = 20;
const MOST_SIDES = 5;
const TONES = { proposal: "accent", conflict: "danger", contradiction: "warning" };
const SUMMARIES = {
  conflict: ({ paths }) => `Sync kept two versions of ${paths[0]}.`,
  contradiction: () => "These disagree. Which is right?",
  duplicate: ({ sides }) => `${number(sides.length)} pages say the same.`,
};
/** These change pages in place, which is what Undo can take back. */
const UNDOABLE = ["keep", "prefer", "forget", "confirm"];

export async function review() {
  const limit = Math.max(parseInt(current().query.review) || 0, FIRST);
  const { items, total, notices } = await get("review", { limit });
  const showMore = async () => {
    setQuery({ review: limit + STEP });
    reload();
  };
  const rest = total - items.length;
  return box(
    h("h2.grow", "Review ", count(total ? number(total) : "")),
    notices.map((notice) => h(".padded", banner("warning", withCode(notice)))),
    total ? items.map(card) : h("p.padded.muted", "Nothing needs a person."),
    rest > 0 && h(".more", button(`${number(rest)} more`, showMore, { look: "quiet little" })),
  );
}

function card(item) {
  const { kind, sides, ways } = item;
  const summary = SUMMARIES[kind]?.(item) ?? item.reason;
  // A way that keeps one page stands beside that page, so that it need not name it.
  const keeping = ways.filter((way) => ["keep", "prefer"].includes(way.action));
  const others = ways.filter((way) => !keeping.includes(way));
  return h(
    "article.padded.stack.close",
    h("p", badge(capital(kind), TONES[kind]), " ", withCode(summary)),
    changes(item) ?? sides.slice(0, MOST_SIDES).map((one) => side(item, one, keeping)),
    h(
      ".inline",
      others.map((way) => settler(item, way, way.label)),
    ),
  );
}

/** For a proposal or a conflict, the lines in question, and a link to all of it. */
function changes({ kind, sides }) {
  if (kind === "proposal") {
    const files = parseUnified(sides[0].text);
    const drawn = files.map(({ path, rows }) => [h("p.mono.path", path), diffTable(near(rows))]);
    return excerpt(drawn, sides, "proposals");
  }
  if (kind !== "conflict") return null;
  const legend = h("p.path", "The current version is red, and the copy green.");
  const rows = near(compareTexts(sides[0].text, sides[1].text));
  return excerpt([legend, diffTable(rows)], sides, "conflicts");
}

const near = (rows) => rows.filter((row) => row.sign !== " ");

function excerpt(content, sides, view) {
  const isCut = sides.some(({ text }) => text.endsWith("…"));
  const whole = h("a", { href: href(view) }, "See all of it first");
  return [
    h(".excerpt", { tabindex: 0 }, content),
    isCut && banner("warning", ["This is only its start. ", whole, "."]),
  ];
}

function side(item, { path, date, text }, keeping) {
  const way = keeping.find(({ versions }) => Object.keys(versions)[0] === path);
  const label = way?.action === "keep" ? "Keep this one" : "This is right";
  return h(
    ".choice.stack.tight",
    h("p.lines.passage", withCode(text)),
    h(
      ".inline",
      h(".meta.grow.one-line", date && h("time", day(date)), pageLink(path)),
      way && settler(item, way, label),
    ),
    way?.loses_more && h("p.muted.small", "That forgets all of the other page, which says more."),
  );
}

function pageLink(path) {
  return h("a.clip", { href: href("page", path), title: path }, path);
}

function settler({ id }, { action, versions, label: meaning }, label) {
  const undo = UNDOABLE.includes(action) ? undoWritten : undefined;
  const settle = () => change("review", { id, action, versions }, "Settled.", undo);
  const look = action === "approve" ? "little primary" : "little";
  return button(label, settle, { look, title: asSentence(meaning) });
}
