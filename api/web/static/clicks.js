// Buttons that need no server.

import { $, pause } from "./page.js";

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
