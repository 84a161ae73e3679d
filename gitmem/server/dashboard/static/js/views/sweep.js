// What the sweep would expire, shown before it does.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { banner, box, heading, inParts, item } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { badge, pathLink } from "../ui/labels.js";
import { settingsBox } from "../ui/settings.js";
import { blank } from "../ui/states.js";
import { toastWritten } from "../ui/toasts.js";

export default async function sweep() {
  const outcome = h(".stack", { "aria-live": "polite" });
  const show = async (body, notice) =>
    fill(outcome, notice, await report(await post("sweep", body), sweepListed));
  const sweepListed = (swept) =>
    show({ if_paths: swept.map(({ path }) => path) }).catch((error) => {
      if (!error.isStale) throw error;
      const text = "Nothing was swept, as more would expire than was listed. This is the new list.";
      return show({ dry_run: true }, banner("warning", text));
    });
  fill(
    outcome,
    box(
      null,
      blank("archive", "Start with a dry run", "It lists what would expire, and changes nothing."),
    ),
  );
  return h(
    ".stack",
    heading(
      "Sweep",
      "Expires repeated, routine and old pages under knowledge/. Each can be restored.",
      button("Dry run", () => show({ dry_run: true }), { look: "primary" }),
    ),
    outcome,
    await settingsBox("Settings", "sweep"),
  );
}

async function report({ swept, dry_run, model_error }, sweepNow) {
  const warning = model_error && banner("warning", `The model was not used: ${model_error}`);
  if (!swept.length)
    return [
      warning,
      box(
        null,
        blank("check", "Nothing to sweep", "No page is repeated, routine or past its age."),
      ),
    ];
  const header = [
    h("h2.grow", `${plural(swept.length, "page")} ${dry_run ? "would expire" : "expired"}`),
    dry_run && button("Sweep now", () => sweepNow(swept), { icon: "archive", look: "little" }),
  ];
  return [warning, box(header, await inParts(swept, (page) => row(page, dry_run)))];
}

function row({ path, reason, into }, isDry) {
  const bringBack = async () => {
    toastWritten(await post("restore", { path }), "Page restored.");
    undo.replaceWith(badge("restored", "good"));
  };
  const undo = button("Restore", bringBack, { look: "little" });
  return item(
    { actions: !isDry && undo },
    h("div", pathLink(path)),
    h(".meta", badge(reason), into && h("span", "now in ", pathLink(into))),
  );
}
