// Settings as rows that save when they are changed.

import { get, request } from "../api.js";
import { fill, h } from "../dom.js";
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

/** Whatever becomes of a change, the row then shows the value that is stored. */
export function settingRow(first) {
  const { key } = first;
  const row = item({});
  let setting;
  let queue = Promise.resolve();
  let isDrawing = false;

  const draw = (stored) => {
    setting = stored;
    const hadFocus = row.contains(document.activeElement);
    // A field that is removed while it is being typed in reports a change.
    isDrawing = true;
    fill(row, [...content(setting, save, reset).childNodes]);
    isDrawing = false;
    if (hadFocus) row.querySelector("input, select").focus();
  };
  const send = (method, optionsNow, done) => {
    const attempt = async () => {
      try {
        draw(await request(method, `settings/${key}`, optionsNow()));
        toast(`${key} ${done}.`);
      } catch (error) {
        draw(await get(`settings/${key}`).catch(() => setting));
        toastError(error);
      }
    };
    return (queue = queue.then(attempt));
  };
  const isLocal = () => setting.origin === "machine";
  const save = (value) => {
    const options = () => ({ body: { value, local: isLocal(), if_value: setting.value } });
    if (!isDrawing) send("PUT", options, "saved");
  };
  const reset = () => send("DELETE", () => ({ query: { local: isLocal() } }), "reset");
  draw(first);
  return row;
}

function content(setting, save, reset) {
  const isFixed =
    setting.machine || setting.origin === "environment" || setting.default?.constructor === Object;
  const actions = h(
    ".setting",
    !isFixed &&
      setting.origin !== "default" &&
      button(`Reset ${setting.key}`, reset, { icon: "undo", look: "quiet square" }),
    control(setting, { "aria-label": setting.key, title: setting.takes, disabled: isFixed }, save),
  );
  const origin = ORIGINS[setting.origin];
  return item(
    { actions },
    h(".inline", h("strong.mono", setting.key), origin && badge(origin, "accent")),
    h("p.muted", withCode(setting.help), isFixed && " Set it on the server's machine."),
  );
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
