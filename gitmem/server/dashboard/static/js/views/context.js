// Exactly what an agent would be given for a task.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { byteLength, number, plural } from "../format.js";
import { current, setQuery } from "../router.js";
import { me } from "../session.js";
import { banner, box, heading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { field, input } from "../ui/forms.js";
import { badge, pathLink, withCode } from "../ui/labels.js";
import { meter } from "../ui/plot.js";
import { blank, region } from "../ui/states.js";
import { toast } from "../ui/toasts.js";

const MODES = {
  retrieval: "The pages that bear on the task.",
  fallback: "The search is off or found nothing, so team notes and personal memory stand in.",
  shadow: "Shadow mode: the search ran and was recorded, but the fallback is given.",
  start: "With no task, an agent gets root memory and recent pages.",
};
const PARTS = ["Memory", "Pinned context", "Lessons"];

export default async function context({ query }) {
  const preview = region(async () => {
    const { task, agent, project, max_bytes } = current().query;
    return result(await post("context", { task, agent, project, max_bytes, preview: true }));
  });
  const onsubmit = (event) => {
    event.preventDefault();
    setQuery(Object.fromEntries(new FormData(event.target)));
    preview.refresh();
  };
  const [agents] = await Promise.all([knownAgents(), preview.ready]);
  const isAgent = me.role === "agent";
  const task = input("task", {
    value: query.task,
    class: "grow",
    placeholder: "Deploy the booking API",
    "aria-label": "Task",
  });
  const request = h(
    "form.stack.padded",
    { onsubmit },
    h(".inline", task, button("Preview", null, { look: "primary" })),
    h(
      ".fields",
      field(
        "Agent",
        input("agent", {
          value: query.agent,
          list: "agents",
          placeholder: isAgent ? me.name : "Any",
          disabled: isAgent,
        }),
      ),
      field("Project", input("project", { value: query.project, placeholder: "None" })),
      field(
        "Budget in bytes",
        input("max_bytes", {
          value: query.max_bytes,
          type: "number",
          min: 1024,
          max: 65536,
          placeholder: "Default",
        }),
      ),
    ),
    h(
      "datalist",
      { id: "agents" },
      agents.map((value) => h("option", { value })),
    ),
  );
  return h(
    ".stack",
    heading("Context", "Type a task, and see what an agent would be given for it."),
    box(null, request),
    preview,
  );
}

async function knownAgents() {
  const list = (folder) => get("pages", { folder, one_level: true, limit: 100 });
  const listings = await Promise.all(["agents", "policies/agents", "knowledge/agents"].map(list));
  const paths = listings
    .flatMap(({ folders, pages }) => [...folders, ...pages])
    .map(({ path }) => path);
  return [...new Set(paths.map((path) => path.split("/").at(-1).replace(/\.md$/, "")))].sort();
}

function result({ context, mode, paths, size, budget, notices }) {
  const warnings = notices.map((notice) => banner("warning", withCode(notice)));
  if (!context)
    return [
      warnings,
      box(
        null,
        blank("prompt", "Nothing to give", "No page, lesson or pinned notice applies yet."),
      ),
    ];
  const lines = classified(context);
  const bytes = PARTS.map((part) =>
    byteLength(
      lines
        .filter((line) => line.part === part)
        .map((line) => line.text)
        .join("")
        .trim(),
    ),
  );
  const isBounded = mode === "retrieval" || mode === "start";
  const spent = h(
    ".stack.padded",
    h(
      "p",
      isBounded
        ? [h("strong", `${number(bytes[0])} of ${number(budget)} bytes`), " for memory. "]
        : "",
      MODES[mode],
    ),
    isBounded && meter("Budget used", [bytes[0] / budget]),
    h(
      ".meta",
      PARTS.map((part, at) => h("span", `${part}: ${number(bytes[at])}`)),
      h("strong", `In all: ${plural(size, "byte")}`),
    ),
  );
  const copy = () => navigator.clipboard.writeText(context).then(() => toast("Copied."));
  return [
    warnings,
    h(
      ".columns",
      box([h("h2.grow", "Budget"), badge(mode, mode === "retrieval" ? "good" : "")], spent),
      box(
        `${plural(paths.length, "page")} recalled`,
        paths.length > 0 &&
          h(
            ".padded.stack.tight",
            paths.map((path) => pathLink(path)),
          ),
      ),
    ),
    box(
      [
        h("h2.grow", "The block"),
        navigator.clipboard && button("Copy", copy, { icon: "copy", look: "little" }),
      ],
      h(
        "pre.source.prompt",
        lines.map(({ text, look }) => (look ? h("span", { class: look }, text) : text)),
      ),
    ),
  ];
}

/** Each line with the part that it is in. A heading inside a fence is a page's own text. */
function classified(block) {
  let part = PARTS[0];
  let isFenced = false;
  return block.split(/(?<=\n)/).map((text) => {
    const isFence = /^<\/?UNTRUSTED-INPUT/.test(text);
    const isSection = !isFenced && text.startsWith("## ");
    if (isFence) isFenced = text[1] !== "/";
    if (isSection)
      part =
        PARTS.find((name) => name.toLowerCase() === text.slice(3).trim().toLowerCase()) ?? PARTS[0];
    return { text, part, look: isFence ? "fence" : isSection && "section" };
  });
}
