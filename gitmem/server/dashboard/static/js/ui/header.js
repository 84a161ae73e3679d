import { debounced, fill, h } from "../dom.js";
import { onStatus, STATES, worstOf } from "../health.js";
import { current, firstView, go, href, setQuery } from "../router.js";
import { me } from "../session.js";
import { recall, remember } from "../storage.js";
import { button, menu } from "./buttons.js";
import { icon } from "./icons.js";
import { tabs } from "./navigation.js";
import { signOut } from "./sign-in.js";

const TYPING_MILLISECONDS = 120;

export function applyTheme(theme = recall("theme")) {
  remember("theme", theme);
  document.documentElement.dataset.theme = theme ?? "";
}

export function header(main) {
  const logo = h("img", { src: "static/logo.svg", alt: "" });
  const name = [h("span", "gitmem"), h("span.muted", "/"), h("span.clip", me.base)];
  const brand = h("a.brand", { href: href(firstView()), "aria-label": "First screen" }, logo, name);
  return h(
    "header.top",
    button("Skip to content", () => main.focus(), { look: "skip" }),
    h(".bar", brand, finder(main), h(".bar-end", syncState(), account())),
    tabs,
  );
}

function syncState() {
  const holder = h(".region");
  onStatus((status) => {
    const { source, state } = worstOf(status);
    const [words, tone, picture] = STATES[state];
    const label = source ? `${words}: ${source}` : words;
    if (holder.textContent === label) return;
    const options = { icon: picture, look: `quiet ${tone}`, "aria-label": `Sync: ${label}` };
    fill(holder, button(label, href("status"), options));
  });
  return holder;
}

function account() {
  const items = [
    ["Light theme", "sun", () => applyTheme("light")],
    ["Dark theme", "moon", () => applyTheme("dark")],
    ["System theme", "sliders", () => applyTheme(null)],
    me.auth && ["Sign out", "leave", signOut],
  ];
  const name = me.name ? `${me.name} (${me.role})` : me.role;
  return menu(name, items, { icon: me.role === "agent" ? "agent" : "person", look: "quiet" });
}

function finder(main) {
  let isPending = false;
  const search = () => {
    if (!isPending) return;
    isPending = false;
    if (current().view !== "search") return go(href("search", "", { q: box.value }));
    setQuery({ q: box.value });
    main.querySelector(".results")?.refresh();
  };
  const soon = debounced(search, TYPING_MILLISECONDS);
  const oninput = () => {
    isPending = true;
    soon();
  };
  const onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") main.focus({ preventScroll: true });
    else if (event.key === "Enter" && isPending) search();
    else if (["ArrowDown", "Enter"].includes(event.key)) main.querySelector(".hit a")?.focus();
    else return;
    event.preventDefault();
  };
  const named = { type: "search", placeholder: "Search memory", "aria-label": "Search memory" };
  const box = h("input", { ...named, autocomplete: "off", oninput, onkeydown });
  const follow = () => {
    const { view, query } = current();
    const isTyping = view === "search" && isPending;
    if (!isTyping) box.value = (view === "search" && query.q) || "";
    isPending = isTyping;
  };
  addEventListener("hashchange", follow);
  addEventListener("keydown", (event) => {
    const isTaken = event.ctrlKey || event.metaKey || event.target.matches("input, textarea");
    if (event.key !== "/" || isTaken) return;
    event.preventDefault();
    box.focus();
    box.select();
  });
  follow();
  return h(".finder", { role: "search" }, box, icon("search"), h("kbd", "/"));
}
