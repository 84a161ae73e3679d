// What is wrong with the pages.

import { get } from "../api.js";
import { h } from "../dom.js";
import { isPage, plural } from "../format.js";
import { isNotice, readStatus } from "../health.js";
import { href } from "../router.js";
import { isOperator, mayWrite } from "../session.js";
import { box, heading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { problemRows } from "../ui/problems.js";
import { blank } from "../ui/states.js";

export default async function problems({ query }) {
  const isThorough = query.check && isOperator();
  const { problems: all, files } = await (isThorough ? get("check") : readStatus());
  const problems = all.filter((problem) => !isNotice(problem));
  const edit = ({ path }) =>
    isPage(path) &&
    mayWrite(path) &&
    button("Edit", href("edit", path), { icon: "pencil", look: "little" });
  const check = button("Check links and rules too", href("problems", "", { check: "all" }));
  return h(
    ".stack",
    heading(
      "Problems",
      isThorough
        ? `From a full check of ${plural(files, "file")}.`
        : "A page with a problem is still stored and searchable.",
      isOperator() && !isThorough && check,
    ),
    problems.length
      ? box(plural(problems.length, "problem"), await problemRows(problems, edit))
      : box(
          null,
          blank(
            "check",
            "No problems",
            "Invalid frontmatter, clashing names and failed jobs would show here.",
          ),
        ),
  );
}
