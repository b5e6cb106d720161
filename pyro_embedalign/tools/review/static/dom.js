// Small helpers for the document. Text only ever goes in as text, never as markup.

export const $ = (id) => document.getElementById(id);
export const button = (action) => document.querySelector(`[data-action="${action}"]`);

export function make(tag, properties = {}, children = []) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) element.append(child);
  return element;
}

// Isolated, so that a right-to-left word does not reorder what stands around it.
export const isolated = (text) => make("bdi", { textContent: text });

export const number = (n) => n.toLocaleString("en");
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

// Not `disabled`, which would take the focus away from someone who is using the keyboard.
export function enable(action, enabled) {
  button(action).setAttribute("aria-disabled", !enabled);
}

export const isEnabled = (action) => button(action)?.getAttribute("aria-disabled") !== "true";

// Leaves the same text alone, since screen readers announce every change to a live region.
export function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}
