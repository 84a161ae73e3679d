import { arrowKeys, h } from "../dom.js";
import { icon } from "./icons.js";
import { toastError } from "./toasts.js";

// By the second click of a double click, another row or a dialog may lie under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

/**
 * `action` is an address, or a function. While that runs a second press does nothing, and its
 * failure is shown. With the look `square` only the icon is drawn.
 */
export function button(label, action, { icon: name, look = "", ...attributes } = {}) {
  const isBare = look.includes("square");
  const content = [name && icon(name), !isBare && h("span", label)];
  const named = isBare ? { "aria-label": label, title: label } : {};
  const shared = { class: look, ...named, ...attributes };
  if (typeof action === "string") return h("a.button", { href: action, ...shared }, content);
  const onclick = action && ((event) => whileBusy(event.currentTarget, action).catch(toastError));
  return h("button.button", { type: action ? "button" : "submit", onclick, ...shared }, content);
}

export async function whileBusy(element, action) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

/** One of a few `choices`, given as `{ value: label }`. */
export function segments(label, choices, chosen, choose) {
  const group = h(".segments", { role: "group", "aria-label": label });
  for (const [value, text] of Object.entries(choices)) {
    const pick = () => {
      for (const other of group.children) other.ariaPressed = String(other === own);
      return choose(value);
    };
    const own = button(text, pick, { look: "little", "aria-pressed": String(value === chosen) });
    group.append(own);
  }
  return group;
}

/** `items` are `[label, icon, action, look]`; any that is false is left out. */
export function menu(label, items, options = { icon: "dots", look: "square" }) {
  const entries = items
    .filter(Boolean)
    .map(([text, icon, action, look = ""]) =>
      button(text, action, { icon, look: `quiet ${look}`, role: "menuitem", tabindex: -1 }),
    );
  const list = h("div", { role: "menu", "aria-label": label, hidden: true }, entries);
  const open = (isOpen) => {
    list.hidden = !isOpen;
    opener.ariaExpanded = String(isOpen);
    if (isOpen) entries[0].focus();
  };
  const close = () => {
    opener.focus();
    open(false);
  };
  const aria = { "aria-label": label, "aria-haspopup": "menu", "aria-expanded": "false" };
  const opener = button(label, () => open(list.hidden), { ...options, ...aria });
  // Before the item's action, so that a dialog gives the focus back to the opener.
  list.addEventListener("click", close, { capture: true });
  const listeners = {
    // Safari gives a pressed button no focus, which would close the menu before the click.
    onmousedown: (event) => event.preventDefault(),
    onfocusout: (event) => event.currentTarget.contains(event.relatedTarget) || open(false),
    onkeydown: (event) => (event.key === "Escape" ? close() : arrowKeys(event, entries)),
  };
  return h(".menu", listeners, opener, list);
}
