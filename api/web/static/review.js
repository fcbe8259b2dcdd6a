// Reviewing probes from the keyboard.

import { $, $$, fetchPage } from "./page.js";

const reviewed = [];
// Reviews are saved one after another, so that an undo cannot overtake what it undoes.
let saving = Promise.resolve();

function select(probe) {
  if (!probe) return;
  $$(".probe.selected").forEach((other) => other.classList.remove("selected"));
  probe.classList.add("selected");
  probe.focus({ preventScroll: true });
  probe.scrollIntoView({ block: "nearest" });
}

function neighbour(probe, step) {
  const probes = $$(".probe");
  return probes[probes.indexOf(probe) + step];
}

async function saveReview(probe, review) {
  const body = new URLSearchParams(new FormData(probe));
  body.set("review", review);
  const alert = $("[role=alert]", probe);
  try {
    await fetchPage(probe.action, { method: "POST", body });
    probe.dataset.review = review;
    alert.textContent = "";
  } catch (error) {
    alert.textContent = error.message;
    select(probe);
  }
}

function review(probe, outcome) {
  if (!probe.reportValidity()) return;
  reviewed.push([probe, probe.dataset.review]);
  select(neighbour(probe, 1) ?? probe);
  saving = saving.then(() => saveReview(probe, outcome));
}

function undoReview() {
  const [probe, earlier] = reviewed.pop() ?? [];
  if (!probe) return;
  select(probe);
  saving = saving.then(() => saveReview(probe, earlier));
}

function reviewKey(event, probe) {
  if (event.target.matches("textarea")) {
    if (event.key === "Escape") return () => select(probe);
    return event.key === "Enter" && !event.shiftKey && !event.isComposing && (() => review(probe, "accepted"));
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  // With a Korean or Cyrillic layout the keys type other letters, so there the key's place counts.
  const letter = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
  return {
    j: () => select(neighbour(probe, 1)),
    k: () => select(neighbour(probe, -1)),
    a: () => review(probe, "accepted"),
    r: () => review(probe, "rejected"),
    e: () => $("textarea", probe).focus(),
    u: undoReview,
  }[letter.toLowerCase()];
}

function startReview() {
  select($(".probe"));
  document.addEventListener("keydown", (event) => {
    const action = reviewKey(event, $(".probe.selected"));
    if (!action) return;
    event.preventDefault();
    action();
  });
  for (const probe of $$(".probe")) {
    probe.addEventListener("focusin", () => {
      $$(".probe").forEach((other) => other.classList.toggle("selected", other === probe));
    });
    probe.addEventListener("submit", (event) => {
      event.preventDefault();
      review(probe, event.submitter.value);
    });
  }
}

if ($(".probe")) startReview();
