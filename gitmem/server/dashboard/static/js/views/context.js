// Exactly what an agent would be given in a project, and why other pages are absent.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { partsOf } from "../home/told.js";
import { current, setQuery } from "../router.js";
import { me } from "../session.js";
import { banner, box, heading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { field, input, select } from "../ui/forms.js";
import { withCode } from "../ui/labels.js";
import { region } from "../ui/states.js";
import { toast } from "../ui/toasts.js";

const WAYS = { "": "Conversation", block: "One block" };
const TURNS = { start: "At the start", prompt: "With this prompt" };
const BLOCKS = {
  retrieval: "The pages that bear on the task.",
  fallback: "The search is off or found nothing, so team notes and personal memory stand in.",
  shadow: "Shadow mode: the search ran and was recorded, but the fallback is given.",
  start: "With no task, an agent gets root memory and recent pages.",
};
const WITHHELD = "[A part that you may not read";

/** A budget belongs to a block, so an address that names one asks for a block. */
const asksForBlock = ({ as, max_bytes }) => as === "block" || Boolean(max_bytes);

export default async function context({ query }) {
  const preview = region(async () => {
    const { query } = current();
    const { task = "", agent, project, max_bytes } = query;
    const as_block = asksForBlock(query);
    const reply = await post("preview", { prompt: task, agent, project, as_block, max_bytes });
    return result(reply, as_block);
  });
  const [agents, { projects }] = await Promise.all([
    knownAgents(),
    get("learned", { limit: 1 }),
    preview.ready,
  ]);
  const onsubmit = (event) => {
    event.preventDefault();
    setQuery({ max_bytes: "", ...Object.fromEntries(new FormData(event.target)) });
    preview.refresh();
  };
  const about = "What an agent would be given, with its own rights. Nothing is recorded.";
  const request = h("form.stack.padded", { onsubmit }, fields(query, agents, projects));
  return h(".stack", heading("Context", about), box(null, request), preview);
}

function fields(query, agents, projects) {
  const isAgent = me.role === "agent";
  const task = input("task", {
    value: query.task,
    class: "grow",
    placeholder: "Deploy the booking API",
    "aria-label": "Task",
  });
  const agent = input("agent", {
    value: query.agent,
    list: "agents",
    placeholder: isAgent ? me.name : "This machine's",
    disabled: isAgent,
  });
  const project = input("project", { value: query.project, list: "projects", placeholder: "None" });
  const budget = input("max_bytes", {
    value: query.max_bytes,
    type: "number",
    min: 1024,
    max: 65536,
    placeholder: "Default",
    disabled: !asksForBlock(query),
  });
  const way = select("as", WAYS, asksForBlock(query) ? "block" : "", {
    onchange: () => (budget.disabled = !way.value),
  });
  return [
    h(".inline", task, button("Preview", null, { look: "primary" })),
    h(
      ".fields",
      field("Agent", agent),
      field("Project", project),
      field("Given as", way),
      field("Budget in bytes", budget),
    ),
    suggestions("agents", agents),
    suggestions("projects", projects),
  ];
}

function suggestions(id, values) {
  const options = values.map((value) => h("option", { value }));
  return h("datalist", { id }, options);
}

async function knownAgents() {
  const list = (folder) => get("pages", { folder, one_level: true, limit: 100 });
  const listings = await Promise.all(["agents", "policies/agents", "knowledge/agents"].map(list));
  const paths = listings
    .flatMap(({ folders, pages }) => [...folders, ...pages])
    .map(({ path }) => path);
  return [...new Set(paths.map((path) => path.split("/").at(-1).replace(/\.md$/, "")))].sort();
}

function result({ agent, project, turns, titles, notices }, isBlock) {
  const place = project ? ["in ", h("strong", project)] : "outside any project";
  return [
    h("p", "For the agent ", h("strong", agent), ", ", place, ". ", isBlock && BLOCKS[turns[0].mode]),
    notices.map((notice) => banner("warning", withCode(notice))),
    turns.map((turn) => turnBox(isBlock ? "The block" : TURNS[turn.mode], turn, titles)),
  ];
}

function turnBox(title, turn, titles) {
  const { context, size } = turn;
  const copy = () => navigator.clipboard.writeText(context).then(() => toast("Copied."));
  const header = [
    h("h2.grow", title),
    h("span.muted.small", size ? plural(size, "byte") : "Nothing is given"),
    context && navigator.clipboard && button("Copy", copy, { icon: "copy", look: "little" }),
  ];
  return box(header, partsOf(turn, titles), context && h("pre.source.prompt", marked(context)));
}

/** Each line, with gitmem's own set apart. A heading inside a fence is a page's own text. */
function marked(block) {
  let isFenced = false;
  return block.split(/(?<=\n)/).map((line) => {
    if (/^<\/?UNTRUSTED-INPUT/.test(line)) {
      isFenced = line[1] !== "/";
      return h("span.fence", line);
    }
    if (line.startsWith(WITHHELD)) return h("span.withheld", line);
    return !isFenced && line.startsWith("## ") ? h("span.section", line) : line;
  });
}
