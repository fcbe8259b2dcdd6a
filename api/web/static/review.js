// Reviewing probes from the keyboard.

import { $, $$, fetchPage } from "./page.js";

const undoable = [];
// Each probe's latest save. The next waits for it, so that an undo cannot overtake what it undoes.
const saves = new Map();
const unsaved = new Set();

const texts = (probe) => $$("textarea", probe);
const discardTyping = (probe) => texts(probe).forEach((text) => (text.value = text.defaultValue));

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

// Shows the review at once, and saves it. Only text that changed is sent.
function save(probe, review) {
  const body = new URLSearchParams({ review, quiet: "true" });
  for (const text of texts(probe)) {
    if (text.value !== text.defaultValue) body.set(text.name, text.value);
  }
  const before = { review: probe.dataset.review, words: texts(probe).map((text) => text.defaultValue) };
  texts(probe).forEach((text) => (text.defaultValue = text.value));
  probe.dataset.review = review;
  unsaved.add(probe);
  const saving = (saves.get(probe) ?? Promise.resolve()).then(async () => {
    const alert = $("[role=alert]", probe);
    body.set("seen", probe.elements.seen.value);
    try {
      const answer = await fetchPage(probe.action, { method: "POST", body, keepalive: true });
      probe.elements.seen.value = answer.body.textContent;
      alert.textContent = "";
    } catch (error) {
      probe.dataset.review = before.review;
      texts(probe).forEach((text, place) => (text.defaultValue = before.words[place]));
      alert.textContent = `Not saved. ${error.message}`;
      select(probe);
    }
    if (saves.get(probe) === saving) unsaved.delete(probe);
  });
  saves.set(probe, saving);
  return before;
}

function review(probe, outcome) {
  if (outcome === "rejected") discardTyping(probe);
  if (!probe.reportValidity()) return;
  undoable.push([probe, save(probe, outcome)]);
  select(neighbour(probe, 1) ?? probe);
}

function undo() {
  const [probe, before] = undoable.pop() ?? [];
  if (!probe?.isConnected) return;
  texts(probe).forEach((text, place) => (text.value = before.words[place]));
  save(probe, before.review);
  select(probe);
}

function reviewKey(event, probe) {
  if (event.target.matches("textarea")) {
    if (event.key === "Escape") return () => (discardTyping(probe), select(probe));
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
    u: undo,
  }[letter.toLowerCase()];
}

function startReview() {
  select($(".probe"));
  document.addEventListener("keydown", (event) => {
    const action = reviewKey(event, $(".probe.selected") ?? $(".probe"));
    if (!action) return;
    event.preventDefault();
    action();
  });
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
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

if ($(".probe [name=review]")) startReview();
