// This machine's conversations, and one of them turn by turn.

import { get } from "../api.js";
import { h } from "../dom.js";
import { number, size } from "../format.js";
import {
  conversationRow,
  conversations,
  noConversations,
  partsOf,
  summaryOf,
  titleOf,
} from "../home/told.js";
import { href } from "../router.js";
import { box, heading, inParts } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { badge, time } from "../ui/labels.js";
import { blank } from "../ui/states.js";

const MOST_RUNS = 2000;
const OCCASIONS = { start: "The start", tool: "After a tool call" };

export default async function told({ query: { conversation, person } }) {
  const { runs, titles } = await get("told", { conversation, limit: MOST_RUNS });
  const cut = runs.length === MOST_RUNS && h("p.muted", `The latest ${number(MOST_RUNS)} turns.`);
  const all = conversations(runs);
  if (!conversation && !person) {
    const about = "What agents on this machine were given. A prompt shows only to its own person.";
    const rows = all.length ? await inParts(all, conversationRow, 50) : noConversations();
    return h(".stack", heading("Told", about), box(null, rows), cut);
  }
  const turns = all.find(
    ([first]) =>
      first.conversation === (conversation ?? "") &&
      (!person || person === (first.person || "nobody")),
  );
  const back = button("All conversations", href("told"));
  if (!turns) {
    const text = "It is no longer on record, or it is another person's.";
    return box(null, blank("prompt", "No such conversation", text, back));
  }
  const title = h(".grow.stack.tight", h("h1.two-lines", titleOf(turns)), summaryOf(turns));
  const drawn = await inParts(turns, (run) => turn(run, titles), 50);
  return h(".stack", h(".heading", title, back), cut, drawn);
}

function turn(run, titles) {
  // A block from `context` records its pages alone.
  const pages = run.paths.map((path) => ({ path, kind: "page" }));
  const given = run.given.length ? run.given : pages;
  const header = [
    h(".grow", occasionOf(run)),
    run.subagent && badge("subagent", "agent"),
    h(".meta", h("strong", run.size ? size(run.size) : "Nothing given"), time(run.time)),
  ];
  const unnamed = "What it was given is in pages that are private to another person, or not named.";
  return box(
    header,
    run.size > 0 && !given.length && h("p.padded.muted", unnamed),
    partsOf({ ...run, given }, titles),
  );
}

function occasionOf({ mode, prompt, conversation, given }) {
  if (prompt) return h("h2.lines", prompt);
  if (mode === "prompt") return h("h2.muted", "A prompt, which shows only to its own person");
  const isRecall = conversation || given.length;
  return h("h2.muted", (isRecall && OCCASIONS[mode]) || "A block of context");
}
