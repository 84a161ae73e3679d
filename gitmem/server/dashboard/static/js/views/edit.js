// The editor for a page that exists, or for a draft of one that did.

import { getAbout } from "../api.js";
import { h } from "../dom.js";
import { readDraft } from "../drafts.js";
import { stored, workbench } from "../editor/workbench.js";
import { followMove, lastTrace } from "../moves.js";
import { href } from "../router.js";
import { isOperator, mayWrite } from "../session.js";
import { box, pathHeading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { readOnly } from "../ui/read-only.js";
import { blank } from "../ui/states.js";

const JOURNAL = /^(@user-[^/]+\/)?journal\/agent\.md$/i;

export default async function edit({ path: given, query }) {
  if (!mayWrite(given)) return readOnly(given, href("page", given));
  let page = await stored(given);
  if (!page) {
    const moving = followMove(given, await lastTrace(given));
    if (moving) return moving;
    // With no draft either, this fails with the server's own advice.
    if (!readDraft(`edit:${given}`)) page = await getAbout("pages", given);
  }
  const path = page?.path ?? given;
  const confirm = JOURNAL.test(path);
  if (confirm && !(query.confirm && isOperator())) return journalWarning(path);
  return workbench(path, page, { confirm });
}

function journalWarning(path) {
  const state = blank(
    "alert",
    "The journal is append-only",
    "Agents read it as the record of what happened. An edit rewrites that record for all of them.",
    button("Add an entry", href("journal"), { look: "primary" }),
    isOperator() &&
      button("Edit it anyway", href("edit", path, { confirm: "yes" }), { look: "danger" }),
  );
  return h(".stack", pathHeading(path), box(null, state));
}
