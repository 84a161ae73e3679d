// Signs in, builds the shell, and shows the view that the address names.

import { onExpiry } from "./api.js";
import { debounced, fill, h } from "./dom.js";
import { watchStatus } from "./health.js";
import { current } from "./router.js";
import { routeOf } from "./routes.js";
import { me } from "./session.js";
import { onChange } from "./storage.js";
import { applyTheme, header } from "./ui/header.js";
import { markNavigation, side } from "./ui/navigation.js";
import { signIn, signInAgain } from "./ui/sign-in.js";
import { blank, failure, skeleton } from "./ui/states.js";

const SKELETON_AFTER_MILLISECONDS = 300;
const app = document.getElementById("app");
const main = h("main", { tabindex: -1 }, skeleton());
let latest;

async function content(place) {
  const { route } = routeOf(place.view);
  if (!route) return blank("alert", "There is no such view", "Check the address.");
  if (!route.allowed()) {
    return blank("lock", "Not for this token", `It has the role of ${me.role}.`);
  }
  const { default: view } = await import(`./views/${route.name}.js`);
  return view(place);
}

async function show({ inPlace = false } = {}) {
  const place = (latest = current());
  const scrolled = inPlace ? scrollY : history.state?.scrolled;
  const focused = document.activeElement;
  const title = place.path || routeOf(place.view).route?.label;
  document.title = [title, me.base, "gitmem"].filter(Boolean).join(" · ");
  document.querySelectorAll("dialog.passing").forEach((dialog) => dialog.close());
  markNavigation(place);
  main.setAttribute("aria-busy", "true");
  const wait = () => place === latest && !inPlace && fill(main, skeleton());
  const timer = setTimeout(wait, SKELETON_AFTER_MILLISECONDS);
  const node = await content(place).catch((error) => failure(error, show));
  clearTimeout(timer);
  if (place !== latest) return;
  fill(main, node).setAttribute("aria-busy", "false");
  scrollTo(0, scrolled ?? 0);
  if (!scrolled) main.querySelector("[data-target]")?.scrollIntoView();
  // Whoever is typing a search, walking the tree or has gone on meanwhile keeps the focus.
  const hasStayed = [focused, document.body].includes(document.activeElement);
  if (hasStayed && !document.activeElement.matches(".finder input, .tree a")) {
    (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  }
}

function noteScroll() {
  if (main.ariaBusy !== "false") return;
  history.replaceState({ ...history.state, scrolled: scrollY }, "");
}

async function start() {
  try {
    Object.assign(me, await signIn(app));
  } catch (error) {
    return fill(app, failure(error, start));
  }
  onExpiry(signInAgain);
  onChange("token", () => location.reload());
  fill(app, header(main), h(".layout", side, main));
  history.scrollRestoration = "manual";
  addEventListener("scroll", debounced(noteScroll, 100));
  addEventListener("hashchange", () => show());
  addEventListener("reload", () => show({ inPlace: true }));
  await show();
  watchStatus();
}

applyTheme();
start();
