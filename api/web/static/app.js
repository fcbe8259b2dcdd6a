// The server renders everything. This keeps a page fresh, and saves some clicks.

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const MAX_ENTRIES = 400;

async function fetchPage(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { accept: "text/html" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (new URL(response.url).pathname === "/login") throw new Error("Your login has ended. Reload the page.");
  if (!response.ok) throw new Error($("[role=alert]", page)?.textContent ?? response.statusText);
  return page;
}

// Refreshing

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

// Links to an event

function revealTarget() {
  const seq = new URLSearchParams(location.search).get("seq");
  const target = document.getElementById(location.hash.slice(1) || `e${seq}`);
  if (!target) return;
  const folded = target.closest("details:not([open])") ?? $(":scope > details.call", target);
  if (folded) folded.open = true;
  target.scrollIntoView({ block: target.id === "point" ? "center" : "start" });
}

// Probe review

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

// Clicks

const clicks = {
  async "[data-copy]"(button) {
    const text = $("pre", button.parentElement);
    getSelection().selectAllChildren(text);
    // Without TLS, a browser offers the clipboard only to localhost.
    await (navigator.clipboard?.writeText(text.textContent) ?? document.execCommand("copy"));
    $("span", button).textContent = "Copied";
    await pause(1500);
    $("span", button).textContent = "Copy";
  },
  "[data-theme-switch]"() {
    const root = document.documentElement;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = localStorage.theme = dark ? "light" : "dark";
  },
  "[data-seek]"(plot, event) {
    const { left, width } = plot.getBoundingClientRect();
    const seq = Math.round(((event.clientX - left) / width) * plot.dataset.events);
    location.href = plot.dataset.seek + seq + ($("#point") ? "#point" : "");
  },
  "[data-keep-scroll]"() {
    sessionStorage.scroll = scrollY;
  },
};

document.addEventListener("click", (event) => {
  for (const [selector, handle] of Object.entries(clicks)) {
    const target = event.target.closest(selector);
    if (target) handle(target, event);
  }
});

// A second click on a button that spends money must not start a second run.
document.addEventListener("submit", (event) => {
  if (event.target.matches("[data-once]")) event.submitter.disabled = true;
});

if (sessionStorage.scroll) scrollTo(0, sessionStorage.scroll);
sessionStorage.removeItem("scroll");
addEventListener("hashchange", revealTarget);
revealTarget();
if ($("[data-stream]")) followStream($("[data-stream]"));
if ($("[data-reload-after]")) reloadAfter($("[data-reload-after]"));
if ($(".probe")) startReview();
keepFresh();
askForBadges();
