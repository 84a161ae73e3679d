import { h } from "../dom.js";
import { inParts, item } from "./blocks.js";
import { asSentence, badge, pathLink, withCode } from "./labels.js";

export const toneOf = (problem) => (problem.severity === "warning" ? "warning" : "danger");

/** Rows for a box. `actionsFor` gives the buttons of each. */
export function problemRows(problems, actionsFor) {
  return inParts(problems, (problem) =>
    item(
      { icon: "alert", tone: toneOf(problem), actions: actionsFor?.(problem) },
      h(
        ".inline",
        pathLink(problem.path),
        problem.line > 1 && h("span.muted.small", `line ${problem.line}`),
        badge(problem.code.replaceAll("_", " ")),
      ),
      h("p", withCode(asSentence(problem.message))),
    ),
  );
}
