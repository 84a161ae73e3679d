// The sources that the caller may read.

import { get } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { href } from "../router.js";
import { box, heading, item } from "../ui/blocks.js";
import { badge, time } from "../ui/labels.js";

const ICONS = { agent: "agent", private: "lock", mount: "link" };

export default async function sources() {
  const { sources } = await get("sources");
  const about = "Anyone who can clone the base can read all but the private ones.";
  return h(".stack", heading("Sources", about), box(null, sources.map(row)));
}

function row(source) {
  const { name, kind, folder, owner, url, synced_at: synced } = source;
  const isOwned = kind !== "mount" && kind !== "agent" && kind !== "private";
  return item(
    { icon: ICONS[kind] ?? "disk", actions: h("span.muted.small", plural(source.pages, "page")) },
    h(
      ".inline",
      h("a.name", { href: href("pages", folder) }, name),
      kind !== name && badge(kind),
      !source.accepted && badge("not accepted here", "warning"),
    ),
    source.description && h("p", source.description),
    h(
      ".meta",
      h("span.mono", `${folder}/`),
      isOwned &&
        h(
          "span",
          source.approval
            ? `agents' writes are approved by ${owner || "operators"}`
            : "open to agents",
        ),
      url && kind !== "shared" && h("span", url),
      url && synced && h("span", "synced ", time(synced)),
    ),
  );
}
