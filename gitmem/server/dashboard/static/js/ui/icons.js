// Outlines on a grid of 16.

import { svg } from "../dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  agent: "M3 5.5h10v8H3zM8 5.5v-3M6 9v1M10 9v1M1 8.5v2M15 8.5v2",
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  archive: "M2 2.5h12v3H2zM3 5.5v8h10v-8M6.5 8.5h3",
  arrow: "M2.5 8h11M9.5 4l4 4-4 4",
  book: "M8 4c-1-1.2-3.5-1.5-6.5-1.3v9.8c3-.2 5.5 0 6.5 1.2 1-1.2 3.5-1.4 6.5-1.2V2.7C11.5 2.5 9 2.8 8 4v9.7",
  bulb: "M6 11.5c0-2-2.3-2.6-2.3-5.5a4.3 4.3 0 0 1 8.6 0c0 2.9-2.3 3.5-2.3 5.5zM6.5 14h3",
  calendar: "M2.5 3.5h11v10h-11zM2.5 6.5h11M5 2v2M11 2v2",
  check: "M3 8.5l3.3 3.3L13 4.5",
  chevron: "M6 3.5L10.5 8 6 12.5",
  close: "M4 4l8 8M12 4l-8 8",
  commit: `${ring(8, 8, 2.7)}M1 8h4.3M10.7 8H15`,
  copy: "M5.5 5.5h8v8h-8zM10.5 3.3v-.8h-8v8h.8",
  disk: "M2.5 4c0-2.7 11-2.7 11 0s-11 2.7-11 0v8c0 2.7 11 2.7 11 0V4M2.5 8c0 2.7 11 2.7 11 0",
  dots: `${ring(3, 8, 0.6)}${ring(8, 8, 0.6)}${ring(13, 8, 0.6)}`,
  download: "M8 2v8M4.5 7L8 10.5 11.5 7M2.5 13.5h11",
  file: "M3.5 1.8h5.5l3.5 3.5v8.9h-9zM9 1.8v3.5h3.5",
  folder: "M1.8 3h4.4l1.5 2h6.5v8H1.8z",
  fork: `${ring(4, 3.5, 1.6)}${ring(12, 3.5, 1.6)}${ring(8, 12.7, 1.6)}M4 5.1C4 8.5 8 7 8 11c0-4 4-2.5 4-5.9`,
  history: "M2 8a6 6 0 1 0 1.8-4.3L2 5.5M2 2.5v3h3M8 5v3.2l2.2 1.3",
  home: "M2 7.5L8 2l6 5.5M3.5 6.5v7h3.2V10h2.6v3.5h3.2v-7",
  image: `M2 2.5h12v11H2zM2 11l3.5-3.5 6 6${ring(10.5, 6, 1)}`,
  inbox: "M1.8 9L4 3h8l2.2 6v4H1.8zM1.8 9h3.7l1 1.8h3l1-1.8h3.7",
  info: `${ring(8, 8, 6.3)}M8 7.5V11M8 5.1v.1`,
  layers: "M8 1.8L14.5 5 8 8.2 1.5 5zM1.5 8L8 11.2 14.5 8M1.5 11L8 14.2 14.5 11",
  leave: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3",
  link: "M6.5 9.5l3-3M7 4.5l1.3-1.3a3.1 3.1 0 0 1 4.5 4.5L11.5 9M9 11.5l-1.3 1.3a3.1 3.1 0 0 1-4.5-4.5L4.5 7",
  lock: "M3 7h10v7H3zM5.2 7V4.8a2.8 2.8 0 0 1 5.6 0V7",
  moon: "M13.7 9.7A6 6 0 1 1 6.3 2.3a5.5 5.5 0 0 0 7.4 7.4z",
  pause: `${ring(8, 8, 6.3)}M6.4 5.8v4.4M9.6 5.8v4.4`,
  pencil: "M11 2l3 3-8 8-3.8.8L3 10zM9.3 3.7l3 3",
  person: `${ring(8, 5, 3)}M2.5 14c.5-5 10.5-5 11 0`,
  pin: "M5 2h6M6 2v4.5L3.5 10h9L10 6.5V2M8 10v4.5",
  plus: "M8 3v10M3 8h10",
  prompt: "M1.8 2.5h12.4v11H1.8zM4.5 6l2 2-2 2M8.5 10.3h3",
  proposal: `${ring(4, 3.5, 1.6)}${ring(4, 12.5, 1.6)}${ring(12, 12.5, 1.6)}M4 5.1v5.8M12 10.9V5.5a2 2 0 0 0-2-2H8M9.5 1.7L7.8 3.5l1.7 1.8`,
  pulse: "M1 8h3l2-5 4 10 2-5h3",
  retract: `${ring(8, 8, 6.3)}M3.6 12.4l8.8-8.8`,
  search: `${ring(7, 7, 4.7)}M10.5 10.5L14 14`,
  sliders: "M2 4h12M2 8h12M2 12h12M10.5 2.5v3M5 6.5v3M9 10.5v3",
  sun: `${ring(8, 8, 2.7)}M8 1.3v1.4M8 13.3v1.4M1.3 8h1.4M13.3 8h1.4M3.3 3.3l1 1M11.7 11.7l1 1M3.3 12.7l1-1M11.7 4.3l1-1`,
  sync: "M2.3 7a5.8 5.8 0 0 1 10.7-2M13.5 2v3.2h-3.2M13.7 9A5.8 5.8 0 0 1 3 11M2.5 14v-3.2h3.2",
  table: "M2 2.5h12v11H2zM2 6.2h12M2 9.8h12M6 2.5v11",
  trash: "M2.5 4h11M6 4V2h4v2M4 4l.6 10h6.8L12 4",
  undo: "M5.5 2.5L2.5 5.5l3 3M2.5 5.5h7a4 4 0 0 1 0 8H6",
};

export function icon(name) {
  const attributes = { viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg.icon", attributes, svg("path", { d: PATHS[name] }));
}
