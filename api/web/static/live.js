// Keeping a page up to date, and saying so when it cannot be. The server's half is live.py.

import { $, $$, fetchPage, pause } from "./page.js";
import { patch } from "./patch.js";
import { holdPlace, nextStretch } from "./timeline.js";

const ASK_MS = 750;
const RETRY_MS = 2000;
const ANSWER_MS = 8000;
const PAGE_MS = 60_000;
// Times such as "2 min ago" change without a new version.
const REDRAW_MS = 30_000;

const { watch, state, erasures } = document.body.dataset;
let drawn = { state, erasures: Number(erasures) };
let latest = drawn;
let drawnAt = Date.now();
let heardAt = new Date();
const trouble = { asking: null, drawing: null };

function report(part, cause) {
  trouble[part] = cause;
  const shown = trouble.asking ?? trouble.drawing;
  if (!shown) heardAt = new Date();
  if (shown === (document.body.dataset.trouble ?? null)) return;
  if (shown) document.body.dataset.trouble = shown;
  else delete document.body.dataset.trouble;
  $("#trouble time").textContent = `${heardAt.toISOString().slice(11, 19)} UTC`;
  for (const notice of $$("#trouble > *")) notice.hidden = notice.id !== shown;
}

async function ask() {
  try {
    const options = { headers: { accept: "text/html" }, redirect: "manual", signal: AbortSignal.timeout(ANSWER_MS) };
    const response = await fetch(watch, options);
    // The server redirects to its login. A proxy with a login of its own does that too, or refuses.
    if (response.type === "opaqueredirect" || [401, 403].includes(response.status)) {
      report("asking", "signed-out");
      return pause(RETRY_MS);
    }
    if (!response.ok) throw new Error(response.statusText);
    latest = await response.json();
    report("asking", null);
  } catch {
    report("asking", "out-of-touch");
  }
}

async function redraw(whole) {
  const source = nextStretch(whole) ?? $("[data-from]")?.dataset.from ?? location.href;
  const page = await fetchPage(source, { signal: AbortSignal.timeout(PAGE_MS) });
  // Moving a button between its press and its release would swallow the click.
  while ($(":is(a, button):active")) await pause(100);
  const returnToPlace = holdPlace();
  for (const part of $$("[data-refresh]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) patch(part, fresh);
    else part.replaceChildren();
  }
  document.title = page.title;
  returnToPlace();
}

async function draw() {
  const wanted = latest;
  const erased = wanted.erasures !== drawn.erasures;
  if (erased && !nextStretch()) return reload();
  const due = wanted.state !== drawn.state || Date.now() - drawnAt > ($("[data-poll]") ? ASK_MS : REDRAW_MS);
  if (trouble.asking || !(erased || due) || !$("[data-refresh]")) return;
  try {
    drawnAt = Date.now();
    await redraw(erased);
    drawn = wanted;
    report("drawing", null);
  } catch (error) {
    if (error.status === 404) return reload(); // What the page shows was erased.
    drawnAt = 0;
    report("drawing", error.status === 401 ? "signed-out" : "out-of-touch");
    await pause(RETRY_MS);
  }
}

function reload() {
  history.replaceState(null, ""); // Or a form that came back would be sent again.
  location.reload();
  return pause(PAGE_MS);
}

async function askForBadges() {
  for (const part of trouble.asking ? [] : $$("[data-pending]")) {
    await fetch(part.dataset.pending).catch(() => pause(RETRY_MS));
    drawnAt = 0;
  }
}

// A step that was slow earns a longer rest, so that an open tab takes a bounded share of the server.
async function repeat(step, restMs, share) {
  for (;;) {
    await pause(restMs);
    if (document.hidden) continue;
    const began = performance.now();
    await step();
    if (!document.body.dataset.trouble) await pause(Math.min(share * (performance.now() - began), ANSWER_MS));
  }
}

async function reloadAfter(wait) {
  try {
    await fetchPage(wait.dataset.reloadAfter);
    location.reload();
  } catch (error) {
    $("progress", wait).remove();
    $("[role=alert]", wait).textContent = error.message;
  }
}

if (watch) {
  repeat(ask, ASK_MS, 0);
  repeat(draw, 100, 2);
  repeat(askForBadges, 300, 1);
}
if ($("[data-reload-after]")) reloadAfter($("[data-reload-after]"));
