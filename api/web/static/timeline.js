// The reader's place on a timeline that grows.

import { $, $$ } from "./page.js";

const END_PIXELS = 120;
// More events than this at once are a backlog, which must not sweep away what is being read.
const MAX_FOLLOWED = 100;

const list = $("#entries[data-next]");
const belowWindow = () => list.getBoundingClientRect().bottom - innerHeight;
const isAtEnd = () => belowWindow() < END_PIXELS;

function beingRead() {
  const entries = $$(":scope > .entry", list);
  return entries.find((entry) => entry.getBoundingClientRect().bottom > END_PIXELS) ?? entries.at(-1);
}

function goToEnd() {
  scrollBy(0, Math.max(belowWindow() + END_PIXELS / 2, 0));
}

// The address of what follows the last event drawn or, for the `whole`, of all that is drawn too.
export function nextStretch(whole) {
  if (!list) return null;
  const url = new URL(list.dataset.next, location.href);
  url.searchParams.set("reading", beingRead().id.slice(1));
  if (whole) url.searchParams.set("drawn", 0);
  return url;
}

// Call the result once the page has changed.
export function holdPlace() {
  if (!list) return () => {};
  const [entry, last, following] = [beingRead(), Number(list.dataset.last), isAtEnd()];
  const top = entry.getBoundingClientRect().top;
  return () => {
    if (entry.isConnected && scrollY > 0) scrollBy(0, entry.getBoundingClientRect().top - top);
    const added = list.dataset.last - last;
    if (added > 0 && added <= MAX_FOLLOWED && following) goToEnd();
    if (added > 0) $("#newer").hidden = isAtEnd();
  };
}

if (list) {
  $("#newer").addEventListener("click", goToEnd);
  addEventListener("scroll", () => ($("#newer").hidden ||= isAtEnd()));
  const cameBack = performance.getEntriesByType("navigation")[0].type === "back_forward";
  const namesPlace = location.hash || [...new URLSearchParams(location.search).values()].some(Boolean);
  if (!namesPlace && !cameBack) {
    goToEnd();
    addEventListener("load", () => document.fonts.ready.then(goToEnd));
  }
}
