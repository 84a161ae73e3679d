// Conversations, as this machine recorded them: the list, and the parts of one turn.

import { get } from "../api.js";
import { h } from "../dom.js";
import { grouped, plural, size } from "../format.js";
import { href } from "../router.js";
import { box, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { actor, badge, time, withCode } from "../ui/labels.js";
import { blank } from "../ui/states.js";

const LATEST = 3;
const RUNS_FOR_LATEST = 200;
const KINDS = { brief: "start", listed: "title only", record: "earlier conversation" };

export async function latestConversations() {
  const { runs } = await get("told", { limit: RUNS_FOR_LATEST });
  const rows = conversations(runs).slice(0, LATEST).map(conversationRow);
  const all = rows.length > 0 && button("See all", href("told"), { look: "quiet little" });
  return box([h("h2.grow", "Told"), all], rows.length ? rows : noConversations());
}

export function noConversations() {
  const text = "Those that your agents have on the server's machine will show here, turn by turn.";
  return blank("prompt", "No conversations yet", text);
}

/** The latest first, each with its turns in order. Calls that named no conversation make one. */
export function conversations(runs) {
  const keyOf = (run) => JSON.stringify([run.conversation, run.person]);
  return grouped(runs, keyOf).map(([, turns]) => turns.toReversed());
}

export function titleOf(turns) {
  if (!turns[0].conversation) return "Calls outside a conversation";
  return turns.find((turn) => turn.prompt)?.prompt ?? `Conversation ${turns[0].conversation}`;
}

export function conversationRow(turns) {
  const { conversation, person } = turns[0];
  const address = href("told", "", { conversation, person: person || "nobody" });
  return item({}, h("a.name.two-lines", { href: address }, titleOf(turns)), summaryOf(turns));
}

export function summaryOf(turns) {
  const { agent, project, client, person, time: last } = turns.at(-1);
  const bytes = turns.reduce((sum, turn) => sum + turn.size, 0);
  return h(
    ".meta",
    project && badge(project, "accent"),
    agent && actor(`agent:${agent}`),
    person.startsWith("human:") && h("span", `with ${person.slice("human:".length)}`),
    client && h("span", client),
    h("span", `${plural(turns.length, "turn")}, ${size(bytes)}`),
    time(last),
  );
}

/** The rows for what a turn was given, and for what was left out. `titles` is the server's. */
export function partsOf({ given, left_out: leftOut }, titles) {
  const named = ({ path, version = "" }) => {
    const title = titles[`${path}@${version}`];
    return title ? h("a", { href: href("page", path), title: path }, withCode(title)) : path;
  };
  const givenRow = (part) =>
    h(
      "li",
      h(".grow", named(part), " ", badge(KINDS[part.kind] ?? part.kind), reason(part.why)),
      part.size > 0 && h("span.muted.small", size(part.size)),
    );
  const absentRow = (part) => h("li", h(".grow", named(part), reason(part.reason)));
  const list = (title, rows) =>
    rows.length > 0 && h(".padded.stack.tight", h("h3.small.muted", title), h("ul.parts", rows));
  return [list("Given", given.map(givenRow)), list("Left out", leftOut.map(absentRow))];
}

const reason = (text) => text && h("span.muted.small.reason", text);
