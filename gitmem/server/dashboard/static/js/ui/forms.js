import { fill, h } from "../dom.js";
import { restoreDraft } from "../drafts.js";
import { banner } from "./blocks.js";
import { button, whileBusy } from "./buttons.js";
import { errorText } from "./labels.js";
import { toastError } from "./toasts.js";

export function field(label, control, help) {
  return h("label.field", h("span", label), control, help && h("span.muted.small", help));
}

export function input(name, attributes) {
  return h("input", { name, autocomplete: "off", ...attributes });
}

/** `choices` is a list of values, or `{ value: label }`. */
export function select(name, choices, value, attributes) {
  const pairs = Array.isArray(choices) ? choices.map((c) => [c, c]) : Object.entries(choices);
  const options = pairs.map(([each, label]) => h("option", { value: each }, label));
  return h("select", { name, value, ...attributes }, options);
}

/**
 * Sends its values to `submit`, on Ctrl+Enter too. A failure is shown beside the fields, which
 * keep their text. `draft` names the place where that text is kept meanwhile.
 */
export function form({ submit, draft, actions }, ...fields) {
  const fault = h(".region");
  const send = async () => {
    fill(fault);
    await submit(Object.fromEntries(new FormData(node)));
    node.reset();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(node.querySelector("[type=submit]"), send).catch((error) => {
      if (node.checkVisibility()) fill(fault, banner("danger", errorText(error)));
      else toastError(error);
    });
  };
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) node.requestSubmit();
  };
  const node = h("form.stack", { onsubmit, onkeydown }, fields, fault, h(".inline.end", actions));
  if (draft) fill(fault, restoreDraft(node, draft).map(overtaken));
  return node;
}

function overtaken({ name, stored }) {
  const text = `Since you typed this, the ${name} has become “${stored}”. Yours would replace it.`;
  return banner("warning", text);
}

/** A form in a dialog. Escape keeps its draft, and Cancel drops it. */
export function ask({ title, verb, look = "primary", submit, draft }, ...fields) {
  const send = async (values) => {
    await submit(values);
    dialog.close();
  };
  const cancel = () => {
    body.reset();
    dialog.close();
  };
  const actions = [button("Cancel", cancel), button(verb, null, { look })];
  const body = form({ submit: send, draft, actions }, h("h2", title), fields);
  const attributes = { "aria-label": title, onclose: () => dialog.remove() };
  const dialog = h("dialog.passing", attributes, body);
  document.body.append(dialog);
  dialog.showModal();
}
