// Editing a page. A save names the version that it began from, so it never overwrites unseen.

import { encodePath, getAbout, request } from "../api.js";
import { fill, h } from "../dom.js";
import { dropDraft, keepDraft, readDraft } from "../drafts.js";
import { unixLines } from "../format.js";
import { followMove, lastTrace } from "../moves.js";
import { go, href, reload } from "../router.js";
import { banner, pathHeading } from "../ui/blocks.js";
import { button, whileBusy } from "../ui/buttons.js";
import { errorText } from "../ui/labels.js";
import { toastWritten } from "../ui/toasts.js";
import { editor, onSaveKey, reasonField, setText } from "./editor.js";
import { staleNotice } from "./stale.js";

/** The page, or `null` if there is none. */
export function stored(path) {
  return getAbout("pages", path).catch((error) => {
    if (error.status === 404) return null;
    throw error;
  });
}

export const originOf = (page) => ({ base: unixLines(page?.text ?? ""), version: page?.version });

/** `name` is the draft's, and `confirm` lets the journal be rewritten. */
export function workbench(path, page, { name = `edit:${path}`, confirm = false }) {
  const draft = readDraft(name);
  let origin = draft ? { base: draft.base, version: draft.version } : originOf(page);
  let kept = draft?.text;
  let hasMoved = false;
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
  // Once the draft has followed a move, leaving the field must not keep it here again.
  area.addEventListener("blur", () => hasMoved || keep());
  const notice = h(".region");
  const why = reasonField();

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

  /** A held file is merged as it is saved, and the next save must not undo what that brought. */
  const goOnFrom = async (text, written) => {
    const now = written.changed && (await stored(path).catch(() => null));
    const isAsSent = !now || originOf(now).base === text;
    if (isAsSent) origin = { base: text, version: written.version };
    else if (area.value !== text) origin = { ...origin, base: text };
    else {
      origin = originOf(now);
      area.value = origin.base;
    }
  };

  const save = async () => {
    const text = area.value;
    const headers = origin.version
      ? { "If-Match": `"${origin.version}"` }
      : { "If-None-Match": "*" };
    const body = { text, confirm, message: why.value };
    try {
      const written = await request("PUT", `pages/${encodePath(path)}`, { body, headers });
      await goOnFrom(text, written);
      if (written.proposal) go(href("proposals"));
      keep();
      why.value = "";
      fill(notice);
      toastWritten(written, "Saved.");
      return written;
    } catch (error) {
      const isStale = ["version_mismatch", "already_exists"].includes(error.code);
      const now = isStale && (await stored(path));
      hasMoved = now === null && Boolean(followMove(path, await lastTrace(path)));
      if (hasMoved) return;
      if (isStale) showStale(now);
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
