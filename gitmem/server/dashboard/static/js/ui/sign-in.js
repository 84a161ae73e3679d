import { request } from "../api.js";
import { fill, h } from "../dom.js";
import { me } from "../session.js";
import { recall, remember } from "../storage.js";
import { button } from "./buttons.js";
import { field, form, input } from "./forms.js";
import { withCode } from "./labels.js";

const HELP =
  "Open the link that `gitmem serve` printed, or make a token with `gitmem token create`.";
let asking;

/** Gives who is signed in: by the link's token, the one kept here, or else one typed in `app`. */
export async function signIn(app) {
  const linked = new URLSearchParams(location.search).get("token");
  if (linked) history.replaceState(null, "", location.pathname + location.hash);
  for (const token of new Set([linked, recall("token")].filter(Boolean))) {
    try {
      return await identify(token);
    } catch (error) {
      if (error.status !== 401) throw error;
    }
  }
  const { needs_token } = await (await fetch("static/access.json")).json();
  if (!needs_token) return identify(null);
  return new Promise((resolve) => {
    const logo = h("img", { src: "static/logo.svg", alt: "" });
    const expired = linked && h("p.toned.warning", "That link no longer works.");
    const card = h(".box.padded", tokenForm(resolve, expired));
    fill(app, h(".welcome.stack", { role: "main" }, logo, h("h1", "Sign in to gitmem"), card));
    app.querySelector("input").focus();
  });
}

/** Asks for a new token above the view, which stays as it is. */
export function signInAgain() {
  asking ??= new Promise((resolve) => {
    const done = (caller) => {
      asking = null;
      dialog.remove();
      if (caller.actor === me.actor && caller.role === me.role) resolve();
      else location.reload();
    };
    const title = "Your session has ended";
    const body = tokenForm(
      done,
      h("h2", title),
      h("p", "Sign in to go on. Nothing typed is lost."),
    );
    const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.showModal() }, body);
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

export function signOut() {
  remember("token", null);
  location.reload();
}

async function identify(token) {
  const caller = await request("GET", "me", { token });
  remember("token", token);
  return caller;
}

function tokenForm(done, ...introduction) {
  const submit = async ({ token }) => done(await identify(token.trim()));
  const actions = button("Sign in", null, { look: "primary grow" });
  const secret = input("token", { type: "password", required: true, pattern: ".*\\S.*" });
  const help = h("p.muted.small", withCode(HELP));
  return form({ submit, actions }, introduction, field("Token", secret), help);
}
