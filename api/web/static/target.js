// Bringing into view the event that a link points to, or the words that a search found in it.

import { $, $$ } from "./page.js";

// The fold that holds an event: a call, a response's first call, or bookkeeping.
const OWN_FOLD = ":scope > .call, :scope > div > .entry-head + div > .call, :scope.minor > div > details";

function unfold(element) {
  for (let around = element; around; around = around.parentElement) {
    const details = around.matches(".fold") ? $(":scope > details", around) : around;
    if (details.matches("details")) details.open = true;
  }
}

function reveal(marks) {
  const seq = new URLSearchParams(location.search).get("seq");
  const [longest] = marks.toSorted((one, other) => other.textContent.length - one.textContent.length);
  const target = longest ?? document.getElementById(location.hash.slice(1) || `e${seq}`);
  if (!target) return;
  [...marks, $(OWN_FOLD, target) ?? target].forEach(unfold);
  target.scrollIntoView({ block: longest || target.id === "point" ? "center" : "start" });
}

addEventListener("hashchange", () => reveal([]));
const revealAtStart = () => reveal($$("#entries mark"));
revealAtStart();
// The browser goes to the address's fragment by itself, and the fonts move the lines.
addEventListener("load", () => document.fonts.ready.then(revealAtStart));
