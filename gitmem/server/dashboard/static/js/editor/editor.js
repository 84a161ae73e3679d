// The text of a page, beside its preview and above what is wrong with it.

import { post } from "../api.js";
import { debounced, fill, h } from "../dom.js";
import { recall, remember } from "../storage.js";
import { box } from "../ui/blocks.js";
import { segments } from "../ui/buttons.js";
import { input } from "../ui/forms.js";
import { frontmatter } from "../ui/frontmatter.js";
import { icon } from "../ui/icons.js";
import { asSentence, errorText, withCode } from "../ui/labels.js";
import { titled } from "../ui/markdown.js";
import { toneOf } from "../ui/problems.js";
import { blank } from "../ui/states.js";

const PAUSE_MILLISECONDS = 350;

/** `path()` says where the text will be stored, which decides its rules and its links. */
export function editor({ text, path, oninput }) {
  const area = h("textarea", {
    "aria-label": "Page text",
    placeholder: "Markdown, with [[wikilinks]] and optional frontmatter",
    spellcheck: "false",
    value: text,
  });
  area.setSelectionRange(0, 0);
  const preview = h(".preview", { role: "region", "aria-label": "Preview", tabindex: 0 });
  const findings = h(".findings", { role: "status", "aria-label": "Validation" });
  const panes = h(".panes", area, preview);
  let latest;

  const check = async () => {
    const own = (latest = Symbol());
    const draft = { path: path(), text: area.value };
    const wanted = panes.dataset.show !== "write";
    try {
      const [checked, rendered] = await Promise.all([
        post("validate", draft),
        wanted && post("render", draft),
      ]);
      if (own !== latest) return;
      fill(findings, report(checked.problems, area));
      if (rendered) fill(preview, previewOf(rendered, checked.problems));
    } catch (error) {
      if (own === latest)
        fill(findings, h(".row.danger", icon("alert"), h("span", errorText(error))));
    }
  };
  const checkSoon = debounced(check, PAUSE_MILLISECONDS);
  area.addEventListener("input", () => {
    oninput();
    checkSoon();
  });

  const isNarrow = matchMedia("(max-width: 860px)").matches;
  const choices = { write: "Write", ...(!isNarrow && { both: "Split" }), preview: "Preview" };
  const show = (choice) => {
    panes.dataset.show = choice;
    if (!isNarrow && choice !== "preview") remember("panes", choice);
    check();
  };
  const first = isNarrow ? "write" : (recall("panes") ?? "both");
  show(first);
  const hint = h("span.grow.muted.small.end.inline.roomy", h("kbd", "Ctrl+S"), "saves");
  const node = box([segments("Layout", choices, first, show), hint], panes, findings);
  node.classList.add("editor");
  return { node, area, checkSoon };
}

export function reasonField() {
  const labels = { placeholder: "Why? (optional)", "aria-label": "Reason" };
  return input("message", { class: "grow", ...labels });
}

/** Replaces the text as typing would, and tells those who listen. */
export function setText(area, text) {
  area.value = text;
  area.dispatchEvent(new Event("input"));
}

/** Ctrl+S, wherever the focus is, for as long as `node` is shown. */
export function onSaveKey(node, save) {
  document.onkeydown = (event) => {
    const isSave = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s";
    if (!isSave || !node.isConnected) return;
    event.preventDefault();
    if (!document.querySelector("dialog[open]")) save();
  };
}

function previewOf(rendered, problems) {
  // To Markdown, git's markers are a heading and seven nested quotes.
  if (problems.some((problem) => problem.code === "conflict_markers")) {
    return blank("fork", "No preview yet", "It appears once the conflict markers are gone.");
  }
  return [frontmatter(rendered), h(".padded", titled(rendered))];
}

function report(problems, area) {
  if (!problems.length) return h(".row.good", icon("check"), h("span.muted", "No problems"));
  return problems.map((problem) =>
    h(
      "button.row",
      { type: "button", class: toneOf(problem), onclick: () => selectLine(area, problem.line) },
      icon("alert"),
      h("span.grow", h("strong", `Line ${problem.line}: `), withCode(asSentence(problem.message))),
    ),
  );
}

function selectLine(area, line) {
  const lines = area.value.split("\n", line);
  const end = lines.join("\n").length;
  // A browser scrolls to a caret on focus, but not to a selection.
  area.setSelectionRange(end, end);
  area.focus();
  area.setSelectionRange(end - lines.at(-1).length, end);
}
