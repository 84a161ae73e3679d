import { h } from "../dom.js";
import { icon } from "./icons.js";
import { errorText } from "./labels.js";

const SHOWN_MILLISECONDS = { good: 5000, warning: 10000, danger: 20000 };

/** `undo` is offered as a button. */
export function toast(message, { tone = "good", undo } = {}) {
  const dismiss = () => note.remove();
  const onclick = () => {
    dismiss();
    undo().catch(toastError);
  };
  const note = h(
    ".toast",
    { class: tone },
    icon(tone === "good" ? "check" : "alert"),
    h("span.grow", message),
    undo && h("button.button.little", { onclick }, "Undo"),
    h(
      "button.button.quiet.little.square",
      { "aria-label": "Dismiss", onclick: dismiss },
      icon("close"),
    ),
  );
  document.getElementById("toasts").append(note);
  setTimeout(dismiss, SHOWN_MILLISECONDS[undo ? "warning" : tone]);
}

export function toastError(error) {
  toast(errorText(error), { tone: "danger" });
}

/** Reports a write, which may have become a proposal. */
export function toastWritten(written, message, undo) {
  if (written.proposal) toast("Not yet stored: it waits for approval.", { tone: "warning" });
  else if (written.changed === false) toast("Nothing changed.");
  else toast(message, { undo });
  if (written.unmended?.length) {
    const pages = written.unmended.join(", ");
    toast(`Links in these pages could not be updated: ${pages}`, { tone: "warning" });
  }
}
