// Making an element equal to a newer copy in place, so that focus, selection and what is open stay.

// The reader sets these, by opening a fold or pressing a button.
const READERS_OWN = ["open", "disabled"];

export function patch(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!fresh.hasAttribute("data-unchanged") && !old.isEqualNode(fresh)) {
    patchAttributes(old, fresh);
    patchChildren(old, fresh);
  }
}

function patchAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_OWN.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

// Children pair up by id, and the rest in order. Blank text does not, or it would displace the rows.
const kindOf = (node) => (node instanceof Element ? `${node.nodeName}#${node.getAttribute("id")}` : node.nodeName);
const isBlank = (node) => node instanceof Text && !node.data.trim();

function patchChildren(old, fresh) {
  const spare = Map.groupBy([...old.childNodes], kindOf);
  const children = [...fresh.childNodes].map((child) => {
    const twin = !isBlank(child) && spare.get(kindOf(child))?.find((node) => !isBlank(node));
    if (!twin) return child;
    const others = spare.get(kindOf(child));
    others.splice(others.indexOf(twin), 1);
    patch(twin, child);
    return twin;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else old.insertBefore(child, next);
  }
}
