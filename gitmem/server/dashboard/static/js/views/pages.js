// A folder.

import { get, post } from "../api.js";
import { arrowKeys, h } from "../dom.js";
import { draftsUnder } from "../drafts.js";
import { nameOf, plural, size } from "../format.js";
import { href } from "../router.js";
import { mayWrite } from "../session.js";
import { banner, box, paged, pathHeading } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { icon } from "../ui/icons.js";
import { flags } from "../ui/labels.js";
import { titled } from "../ui/markdown.js";
import { blank } from "../ui/states.js";

const STEP = 100;

export default async function pages({ path: folder, query: { at } }) {
  const list = (offset) => get("pages", { folder, at, one_level: true, limit: STEP, offset });
  const first = await list(0);
  const { folders, total } = first;
  const rows = await paged(async (offset) => {
    if (offset < folders.length) {
      const some = folders.slice(offset, offset + STEP).map((each) => folderRow(each, at));
      const isEnd = offset + STEP >= folders.length;
      const rest = isEnd ? first.pages.map((page) => pageRow(page, at)) : [];
      return { rows: [...some, ...rest], isLast: isEnd && total <= STEP };
    }
    const { pages } = await list(offset - folders.length);
    return {
      rows: pages.map((page) => pageRow(page, at)),
      isLast: offset - folders.length + STEP >= total,
    };
  });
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
        `As of ${at}.`,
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

function unsaved() {
  const links = ["edit", "new"].flatMap((view) =>
    draftsUnder(`${view}:`).map((path) =>
      h(
        "a",
        { href: href(view, path) },
        view === "new" ? `a new page ${path && `at ${path}`}` : path,
      ),
    ),
  );
  return links.length > 0 && banner("warning", h(".inline", "Unsaved drafts:", links));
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
