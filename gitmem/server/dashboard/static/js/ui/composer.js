import { change } from "../actions.js";
import { h } from "../dom.js";
import { box } from "./blocks.js";
import { button } from "./buttons.js";
import { form, input } from "./forms.js";

/** A box that posts a text, with an optional title, to `route`. */
export function composer(route, { label, placeholder, verb, done }) {
  const submit = ({ text, title }) => change(route, { text, title: title || null }, done);
  const text = h("textarea", {
    name: "text",
    rows: 2,
    required: true,
    placeholder,
    "aria-label": label,
  });
  const title = input("title", {
    class: "grow",
    placeholder: "Title (optional)",
    "aria-label": "Title",
  });
  const actions = [title, button(verb, null, { look: "primary" })];
  return box(null, h(".padded", form({ submit, draft: route, actions }, text)));
}
