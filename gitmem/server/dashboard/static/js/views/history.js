// Who changed what and why: in one page, or in the whole base.

import { revert } from "../actions.js";
import { get, getCard } from "../api.js";
import { fill, h } from "../dom.js";
import { day, grouped, isPage, short } from "../format.js";
import { followMove, versionNow } from "../moves.js";
import { href } from "../router.js";
import { mayWrite } from "../session.js";
import { box, heading, item, noteParts, partsShown } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { chain, nearest } from "../ui/chain.js";
import { icon } from "../ui/icons.js";
import { actor, badge, pathLink, time } from "../ui/labels.js";
import { blank } from "../ui/states.js";

const STEP = 40;
const FIRST_PATHS = 3;

export default async function history({ path }) {
  // Always from the newest: commits made meanwhile would shift an offset, and repeat rows.
  const load = async (parts) => {
    const found = await get("history", { path, limit: parts * STEP + 1 });
    const cards = await Promise.all(nearest(found.chain, path).map(getCard));
    return { ...found, cards: cards.filter(Boolean), parts };
  };
  const first = await load(partsShown());
  const moving = followMove(path, first);
  if (moving) return moving;
  const timeline = h(".stack.timeline");
  const draw = ({ versions, chain, cards, parts }) => {
    const shown = parts * STEP;
    const row = (version) =>
      path ? pageRow(version, versions, path, chain, cards) : baseRow(version);
    const days = grouped(versions.slice(0, shown), (version) => day(version.time)).map(
      ([date, own]) => h("section", h("h2.day", icon("commit"), date), box(null, own.map(row))),
    );
    const showOlder = async () => {
      noteParts(parts + 1);
      draw(await load(parts + 1));
      timeline.querySelectorAll(".row")[shown]?.querySelector("a")?.focus();
    };
    fill(timeline, days, versions.length > shown && h(".more", button("Older", showOlder)));
  };
  draw(first);
  return h(
    ".stack",
    heading("History", path ? pathLink(path) : "Every change to the base, newest first."),
    chain(first.cards, path, first.chain.length),
    first.versions.length
      ? timeline
      : box(null, blank("history", "No history yet", "Each write will be a commit here.")),
  );
}

function entry(version, address, actions, ...details) {
  const [subject, ...rest] = version.message.split("\n");
  const why = rest.join("\n").trim();
  return item(
    { actions: [h("code.muted.roomy", { title: version.commit }, short(version.commit)), actions] },
    h("div", address ? h("a.name", { href: address }, subject) : h("strong", subject)),
    why && h("p.muted.lines", why),
    h(
      ".meta",
      actor(version.actor),
      time(version.time),
      version.action && badge(version.action),
      details,
    ),
  );
}

function changesOf(path, commit) {
  return href("diff", path, { to: commit });
}

function baseRow(version) {
  const { paths, commit } = version;
  const links = (some) => some.map((path) => h("a", { href: changesOf(path, commit) }, path));
  const showAll = () => more.replaceWith(...links(paths.slice(FIRST_PATHS)));
  const more = button(
    `${paths.length - FIRST_PATHS}${paths.length === 100 ? "+" : ""} more`,
    showAll,
    { look: "quiet little" },
  );
  const main = paths.find((path) => isPage(path) && !path.startsWith("proposals/")) ?? paths[0];
  return entry(
    version,
    changesOf(main, commit),
    null,
    links(paths.slice(0, FIRST_PATHS)),
    paths.length > FIRST_PATHS && more,
  );
}

function pageRow(version, versions, given, chain, cards) {
  // The address may lack the page's suffix.
  const own = chain.find((each) => each.replace(/\.\w+$/, "") === given) ?? given;
  // A version under a former name belongs to this page; one of another link of the chain does not.
  const ownerOf = ({ path }) => (chain.includes(path) ? path : own);
  const path = ownerOf(version);
  const card = cards.find((each) => each.path === path);
  // After a clash, the newest commit need not be the one whose text stands.
  const stored = versionNow(path, card, versions);
  const standing = versions.find((other) => ownerOf(other) === path && other.version === stored);
  const canRevert = version.version && version.version !== stored && mayWrite(path);
  const view = href("page", version.path, { at: version.commit });
  const actions = [
    version === standing && path === own && badge("current", "good"),
    canRevert &&
      button("Revert to this", () => revert({ path, version: stored }, version.commit), {
        icon: "undo",
        look: "little",
      }),
    version.version &&
      button("View this version", view, { icon: "file", look: "little square quiet" }),
  ];
  return entry(
    version,
    changesOf(path, version.commit),
    actions,
    version.path !== own && h("span", version.path),
  );
}
