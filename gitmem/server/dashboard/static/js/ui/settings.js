// Settings as rows that save when they are changed.

import { get, request } from "../api.js";
import { h } from "../dom.js";
import { isOperator } from "../session.js";
import { box, item } from "./blocks.js";
import { button } from "./buttons.js";
import { input, select } from "./forms.js";
import { badge, withCode } from "./labels.js";
import { toast, toastError } from "./toasts.js";

const ORIGINS = { shared: "gitmem.yaml", machine: "this machine", environment: "environment" };

export const sectionOf = (setting) => setting.key.split(".")[0];

/** Switches come first, as they decide whether the numbers after them matter. */
export async function readSettings() {
  const isSwitch = (setting) => typeof setting.default === "boolean";
  const order = (a, b) => sectionOf(a).localeCompare(sectionOf(b)) || isSwitch(b) - isSwitch(a);
  return (await get("settings")).settings.sort(order);
}

/** One section's settings, for a view that they steer. Only an operator gets any. */
export async function settingsBox(title, section) {
  if (!isOperator()) return null;
  const settings = await readSettings();
  return box(title, settings.filter((each) => sectionOf(each) === section).map(settingRow));
}

export function settingRow(setting) {
  const local = setting.origin === "machine";
  const send = async (method, options) => {
    const saved = await request(method, `settings/${setting.key}`, options);
    const hadFocus = row.contains(document.activeElement);
    const next = settingRow(saved);
    row.replaceWith(next);
    if (hadFocus) next.querySelector("input, select").focus();
    toast(`${setting.key} saved.`);
  };
  const save = (value) => send("PUT", { body: { value, local } }).catch(toastError);
  const isFixed =
    setting.machine || setting.origin === "environment" || setting.default?.constructor === Object;
  const reset = () => send("DELETE", { query: { local } });
  const actions = h(
    ".setting",
    !isFixed &&
      setting.origin !== "default" &&
      button(`Reset ${setting.key}`, reset, { icon: "undo", look: "quiet square" }),
    control(setting, { "aria-label": setting.key, title: setting.takes, disabled: isFixed }, save),
  );
  const origin = ORIGINS[setting.origin];
  const row = item(
    { actions },
    h(".inline", h("strong.mono", setting.key), origin && badge(origin, "accent")),
    h("p.muted", withCode(setting.help), isFixed && " Set it on the server's machine."),
  );
  return row;
}

function control({ key, value, choices, default: usual }, shared, save) {
  if (typeof usual === "boolean") {
    const onchange = ({ target }) => save(target.checked);
    return input(key, { ...shared, type: "checkbox", checked: value, onchange });
  }
  const onchange = ({ target }) => save(target.value);
  if (choices.length) return select(key, choices, value, { ...shared, onchange });
  const text = Array.isArray(value)
    ? value.join(", ")
    : value instanceof Object
      ? JSON.stringify(value)
      : value;
  return input(key, { ...shared, value: text, onchange });
}
