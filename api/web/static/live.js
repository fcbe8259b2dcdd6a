// Keeping a page up to date.

import { $, $$, fetchPage, pause } from "./page.js";

const MAX_ENTRIES = 400;

async function refresh() {
  const list = $("#entries");
  const page = await fetchPage(list?.dataset.latest ?? location.href);
  // Replacing a button between its press and its release would swallow the click.
  while ($(":is(a, button):active")) await pause(100);
  for (const part of $$("[data-refresh]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.isEqualNode(part)) continue;
    const focused = $$("a, button", part).indexOf(document.activeElement);
    part.replaceWith(fresh);
    $$("a, button", fresh)[focused]?.focus({ preventScroll: true });
  }
  if (list) mergeEntries(list, $("#entries", page));
}

function mergeEntries(list, fresh) {
  const atEnd = scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 120;
  const known = new Map([...list.children].map((entry) => [entry.id, entry]));
  const entries = [...fresh.children];
  if (entries.length && !entries.some((entry) => known.has(entry.id))) list.replaceChildren();
  for (const entry of entries) {
    const old = known.get(entry.id);
    if (!old && Number(entry.id.slice(1)) > Number(list.dataset.last)) {
      entry.classList.add("fresh");
      list.append(entry);
    } else if (old && old.dataset.version !== entry.dataset.version) {
      const wasOpen = $$("details", old).map((details) => details.open);
      $$("details", entry).forEach((details, index) => (details.open = wasOpen[index]));
      old.replaceWith(entry);
    }
  }
  while (list.children.length > MAX_ENTRIES) list.firstElementChild.remove();
  list.dataset.last = fresh.dataset.last;
  if (atEnd) scrollTo(0, document.body.scrollHeight);
}

let stale = false;

// One loop does the refreshing, so that a burst of events costs one request.
async function keepFresh() {
  for (;;) {
    if (!document.hidden && (stale || $("[data-poll]"))) {
      stale = false;
      try {
        await refresh();
      } catch {
        stale = true;
        await pause(5000);
      }
    }
    await pause(400);
  }
}

// Each of these reads a whole session, so a long one that keeps growing gets a rest as long as its work.
async function askForBadges() {
  for (;;) {
    const began = performance.now();
    for (const part of document.hidden ? [] : $$("[data-pending]")) {
      await fetch(part.dataset.pending).catch(() => pause(5000));
      stale = true;
    }
    await pause(1000 + performance.now() - began);
  }
}

// A browser allows six connections to a host, so a hidden tab gives its stream up.
function followStream(list) {
  let stream;
  const connect = () => {
    stream?.close();
    if (document.hidden) return;
    stream = new EventSource(`${list.dataset.stream}?after=${list.dataset.last}`);
    stream.onopen = stream.onerror = () => ($("#live").hidden = stream.readyState !== EventSource.OPEN);
    stream.onmessage = () => (stale = true);
  };
  document.addEventListener("visibilitychange", connect);
  connect();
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

if ($("[data-stream]")) followStream($("[data-stream]"));
if ($("[data-reload-after]")) reloadAfter($("[data-reload-after]"));
keepFresh();
askForBadges();
