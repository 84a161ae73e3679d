// A folder.

import { get, post } from "../api.js";
import { arrowKeys, h } from "../dom.js";
import { moment, nameOf, plural, size } from "../format.js";
import { href } from "../router.js";
import { mayWrite } from "../session.js";
import { banner, box, growing, partsShown, pathHeading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { icon } from "../ui/icons.js";
import { flags } from "../ui/labels.js";
import { titled } from "../ui/markdown.js";
import { blank } from "../ui/states.js";
import { unsaved } from "../ui/unsaved.js";

const STEP = 100;

export default async function pages({ path: folder, query: { at } }) {
  const list = (parts) => get("pages", { folder, at, one_level: true, limit: parts * STEP });
  const opening = partsShown();
  const first = await list(opening);
  const { folders, total } = first;
  const rows = await growing(async (parts) => {
    const now = parts === opening ? first : await list(parts);
    const shown = parts * STEP;
    const rows = now.folders.slice(0, shown).map((each) => folderRow(each, at));
    if (now.folders.length <= shown) rows.push(...now.pages.map((page) => pageRow(page, at)));
    return { rows, isLast: Math.max(now.folders.length, now.total) <= shown };
  }, opening);
  const address = href("new", folder && `${folder}/`);
  const create =
    !at && mayWrite(folder) && button("New page", address, { icon: "plus", look: "primary" });
  const all = folders.reduce((sum, each) => sum + each.pages, total);
  return h(
    ".stack",
    pathHeading(folder, at, create),
    at &&
      banner(
        "accent",
        `As of ${moment(at)}.`,
        button("Show it now", href("pages", folder), { look: "little" }),
      ),
    unsaved(),
    all
      ? h(".listing", { onkeydown }, box(plural(all, "page"), rows))
      : box(
          null,
          blank(
            "folder",
            "No pages here",
            "Pages that people and agents write will be listed here.",
          ),
        ),
    await introduction(first.pages, at),
  );
}

function onkeydown(event) {
  arrowKeys(event, event.currentTarget.querySelectorAll("a, button"));
}

function folderRow({ path, pages }, at) {
  return h(
    "a.row.accent",
    { href: href("pages", path, { at }) },
    icon("folder"),
    h("span.grow.clip", nameOf(path)),
    h("span.muted.small", plural(pages, "page")),
  );
}

function pageRow(page, at) {
  return h(
    "a.row",
    { href: href("page", page.path, { at }) },
    icon("file"),
    h(".grow.inline", h("span.clip", nameOf(page.path)), flags(page)),
    h("span.title.clip.muted.roomy", page.title),
    h("span.size.muted.small", size(page.size)),
  );
}

async function introduction(pages, at) {
  const page = pages.find(({ path }) => /^(readme|index)\.(md|markdown)$/i.test(nameOf(path)));
  if (!page) return null;
  const rendered = await post("render", { path: page.path, at });
  const title = h(
    "h2.grow",
    h("a.name", { href: href("page", page.path, { at }) }, nameOf(page.path)),
  );
  return box(title, h(".sheet", titled(rendered, at)));
}
