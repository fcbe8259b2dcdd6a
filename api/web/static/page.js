// What the other scripts share.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function fetchPage(url, options = {}) {
  const response = await fetch(url, { ...options, headers: { accept: "text/html" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fail = (status, message) => Object.assign(new Error(message), { status });
  if (new URL(response.url).pathname === "/login") throw fail(401, "Your login has ended. Reload the page.");
  if (!response.ok) throw fail(response.status, $("[role=alert]", page)?.textContent ?? response.statusText);
  return page;
}
