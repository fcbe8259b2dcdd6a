// Bringing into view the event that a link points to.

import { $ } from "./page.js";

function revealTarget() {
  const seq = new URLSearchParams(location.search).get("seq");
  const target = document.getElementById(location.hash.slice(1) || `e${seq}`);
  if (!target) return;
  const folded = target.closest("details:not([open])") ?? $(":scope > details.call", target);
  if (folded) folded.open = true;
  target.scrollIntoView({ block: target.id === "point" ? "center" : "start" });
}

addEventListener("hashchange", revealTarget);
revealTarget();
