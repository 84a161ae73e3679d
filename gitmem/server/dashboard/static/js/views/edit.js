// Editing a page. A save names the version that it began from, so it never overwrites unseen.

import { encodePath, getAbout, request } from "../api.js";
import { fill, h } from "../dom.js";
import { dropDraft, keepDraft, readDraft } from "../drafts.js";
import { editor, onSaveKey, setText } from "../editor/editor.js";
import { staleNotice } from "../editor/stale.js";
import { unixLines } from "../format.js";
import { go, href, reload } from "../router.js";
import { isOperator } from "../session.js";
import { banner, box, pathHeading } from "../ui/blocks.js";
import { button, whileBusy } from "../ui/buttons.js";
import { input } from "../ui/forms.js";
import { errorText } from "../ui/labels.js";
import { blank } from "../ui/states.js";
import { toastWritten } from "../ui/toasts.js";

const JOURNAL = /^(@user-[^/]+\/)?journal\/agent\.md$/i;

export default async function edit({ path: given, query }) {
  const page = await (readDraft(`edit:${given}`) ? stored(given) : getAbout("pages", given));
  const path = page?.path ?? given;
  const confirm = JOURNAL.test(path);
  if (confirm && !(query.confirm && isOperator())) return journalWarning(path);
  return workbench(path, page, confirm);
}

function stored(path) {
  return getAbout("pages", path).catch((error) => {
    if (error.status === 404) return null;
    throw error;
  });
}

const originOf = (page) => ({ base: unixLines(page?.text ?? ""), version: page?.version });

function workbench(path, page, confirm) {
  const name = `edit:${path}`;
  const draft = readDraft(name);
  let origin = draft ? { base: draft.base, version: draft.version } : originOf(page);
  let kept = draft?.text;
  const keep = () => {
    // Another tab may be editing this page too, and its draft is not ours to drop.
    if (area.value !== origin.base) keepDraft(name, { ...origin, text: area.value });
    else if (readDraft(name)?.text === kept) dropDraft(name);
    kept = area.value;
  };
  const { node, area } = editor({
    text: draft?.text ?? origin.base,
    path: () => path,
    oninput: keep,
  });
  area.autofocus = true;
  area.addEventListener("blur", keep);
  const notice = h(".region");
  const why = input("message", {
    class: "grow",
    placeholder: "Why? (optional)",
    "aria-label": "Reason",
  });

  const showStale = (now) => {
    const adopt = (text, message) => {
      origin = originOf(now);
      setText(area, text);
      fill(notice, message);
      area.focus();
    };
    const overwrite = () => {
      origin = originOf(now);
      return saveAndShow();
    };
    fill(notice, staleNotice({ base: origin.base, page: now, area, adopt, overwrite }));
  };

  const save = async () => {
    const text = area.value;
    const headers = origin.version
      ? { "If-Match": `"${origin.version}"` }
      : { "If-None-Match": "*" };
    const body = { text, confirm, message: why.value };
    try {
      const written = await request("PUT", `pages/${encodePath(path)}`, { body, headers });
      origin = { base: text, version: written.version };
      if (written.proposal) go(href("proposals"));
      keep();
      why.value = "";
      fill(notice);
      toastWritten(written, "Saved.");
      return written;
    } catch (error) {
      const isStale = ["version_mismatch", "already_exists"].includes(error.code);
      if (isStale) showStale(await stored(path));
      else fill(notice, banner("danger", errorText(error)));
      scrollTo(0, 0);
    }
  };
  const saveAndShow = async () => {
    const written = await save();
    if (written && !written.proposal && node.isConnected) go(href("page", path));
  };

  const discard = () => {
    setText(area, origin.base);
    reload();
  };
  if (draft && draft.version !== page?.version) showStale(page);
  else if (draft) fill(notice, banner("accent", "These are your unsaved changes."));
  if (draft)
    notice.querySelector(".banner").append(button("Discard mine", discard, { look: "little" }));

  const saver = button("Save", saveAndShow, { look: "primary" });
  onSaveKey(node, () => whileBusy(saver, save));
  const close = button("Close", href("page", path));
  return h(".stack.wide", pathHeading(path), notice, node, h(".inline", why, close, saver));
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
