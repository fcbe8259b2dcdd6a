// What the other scripts share.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function fetchPage(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { accept: "text/html" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (new URL(response.url).pathname === "/login") throw new Error("Your login has ended. Reload the page.");
  if (!response.ok) throw new Error($("[role=alert]", page)?.textContent ?? response.statusText);
  return page;
}
