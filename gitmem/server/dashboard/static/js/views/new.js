// A new page. It never replaces one that exists.

import { encodePath, request } from "../api.js";
import { fill, h } from "../dom.js";
import { dropDraft, keepDraft, readDraft } from "../drafts.js";
import { editor, onSaveKey, reasonField } from "../editor/editor.js";
import { folderOf, nameOf } from "../format.js";
import { go, href, reload } from "../router.js";
import { mayWrite } from "../session.js";
import { banner, heading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { field, input } from "../ui/forms.js";
import { errorText } from "../ui/labels.js";
import { readOnly } from "../ui/read-only.js";
import { toastWritten } from "../ui/toasts.js";

export default function newPage({ path: start }) {
  if (!mayWrite(start)) return readOnly(start, href("pages", folderOf(start)));
  const name = `new:${start}`;
  const draft = readDraft(name);
  const keep = () =>
    area.value ? keepDraft(name, { path: place.value, text: area.value }) : dropDraft(name);
  const oninput = () => {
    keep();
    checkSoon();
  };
  const place = input("path", {
    value: draft?.path ?? start,
    placeholder: "runbooks/deploy",
    autofocus: true,
    oninput,
  });
  const path = () =>
    nameOf(place.value.trim()) ? place.value.trim() : `${place.value.trim()}untitled`;
  const { node, area, checkSoon } = editor({ text: draft?.text ?? "", path, oninput: keep });
  const notice = h(".region");
  const why = reasonField();

  const create = async () => {
    if (!nameOf(place.value.trim())) {
      fill(notice, banner("danger", "Give the page a name."));
      return place.focus();
    }
    const body = { text: area.value, message: why.value };
    const options = { body, headers: { "If-None-Match": "*" } };
    area.readOnly = true;
    try {
      const written = await request("PUT", `pages/${encodePath(path())}`, options);
      dropDraft(name);
      toastWritten(written, "Page created.");
      go(written.proposal ? href("proposals") : href("page", written.path));
    } catch (error) {
      const hint = error.code === "already_exists" ? "choose another path" : error.hint;
      fill(notice, banner("danger", errorText({ message: error.message, hint })));
      area.readOnly = false;
    }
  };
  const discard = () => {
    dropDraft(name);
    reload();
  };
  if (draft)
    fill(
      notice,
      banner(
        "accent",
        "This is your unsaved page.",
        button("Discard it", discard, { look: "little" }),
      ),
    );

  const creator = button("Create page", create, { look: "primary" });
  onSaveKey(node, () => creator.click());
  const close = button("Close", href("pages", folderOf(start)));
  return h(
    ".stack.wide",
    heading("New page"),
    notice,
    field("Path", place),
    node,
    h(".inline", why, close, creator),
  );
}
