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
  const kept = recall("token");
  const byLink = linked && (await identifyIfValid(linked));
  if (byLink) return byLink;
  const before = kept && kept !== linked && (await identifyIfValid(kept));
  if (before && !linked) return before;
  const { needs_token } = await (await fetch("static/access.json")).json();
  if (!needs_token) return identify(null);
  return new Promise((resolve) => {
    const logo = h("img", { src: "static/logo.svg", alt: "" });
    const why = linked ? "That link no longer works." : kept && "Your session has ended.";
    const card = h(".box.padded", tokenForm(resolve, why && h("p.toned.warning", why)));
    // Whoever opened the link may not be the person who was signed in here before.
    const stay = before && button(`Go on as ${before.name || before.role}`, () => resolve(before));
    const title = h("h1", "Sign in to gitmem");
    fill(app, h(".welcome.stack", { role: "main" }, logo, title, card, stay));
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

function identifyIfValid(token) {
  return identify(token).catch((error) => {
    if (error.status !== 401) throw error;
  });
}

function tokenForm(done, ...introduction) {
  const submit = async ({ token }) => {
    const caller = await identifyIfValid(token.trim());
    // The server's own advice is for programs.
    if (!caller) throw new Error("that token is unknown or revoked; check that it was copied whole");
    done(caller);
  };
  const actions = button("Sign in", null, { look: "primary grow" });
  const secret = input("token", { type: "password", required: true, pattern: ".*\\S.*" });
  const help = h("p.muted.small", withCode(HELP));
  return form({ submit, actions }, introduction, field("Token", secret), help);
}
