// Every view, the tab that it stands under, and who may see it. Each is `views/NAME.js`.

import { isKnown, isOperator, isPerson } from "./session.js";

const anyone = () => true;
const view = (name, label, icon, allowed = isKnown) => ({ name, label, icon, allowed });

export const TABS = [
  {
    label: "Home",
    icon: "home",
    views: [
      view("home", "Home", "", isPerson),
      view("told", "Told", "", isPerson),
      view("context", "Context"),
    ],
  },
  {
    label: "Pages",
    icon: "book",
    hasTree: true,
    views: [
      view("pages", "Pages", "", anyone),
      view("page", "Page", "", anyone),
      view("file", "File", "", anyone),
      view("edit", "Edit"),
      view("new", "New page"),
    ],
  },
  {
    label: "History",
    icon: "history",
    views: [view("history", "History", "", anyone), view("diff", "Changes", "", anyone)],
  },
  {
    label: "Review",
    icon: "inbox",
    hasList: true,
    views: [
      view("inbox", "Inbox", "inbox"),
      view("proposals", "Proposals", "proposal"),
      view("conflicts", "Conflicts", "fork"),
      view("holds", "Holds", "pause", isOperator),
    ],
  },
  {
    label: "Memory",
    icon: "layers",
    hasList: true,
    views: [
      view("pinned", "Pinned", "pin"),
      view("notes", "Team notes", "file"),
      view("lessons", "Lessons", "bulb"),
      view("facts", "Facts", "table"),
      view("journal", "Journal", "book"),
      view("today", "Today", "calendar"),
      view("sweep", "Sweep", "archive", isOperator),
    ],
  },
  {
    label: "Status",
    icon: "pulse",
    hasList: true,
    views: [
      view("status", "Overview", "pulse"),
      view("sources", "Sources", "disk"),
      view("problems", "Problems", "alert"),
      view("settings", "Settings", "sliders", isOperator),
    ],
  },
];

const SEARCH = { views: [view("search", "Search", "", anyone)] };

export function routeOf(name) {
  const tab = [...TABS, SEARCH].find(({ views }) => views.some((each) => each.name === name));
  return { tab, route: tab?.views.find((each) => each.name === name) };
}
