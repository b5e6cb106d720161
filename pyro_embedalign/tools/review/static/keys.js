// The keyboard. A key that has a button is shown on it.

import { button, make } from "./dom.js";

const KEYS = {
  Enter: "accept",
  K: "skip",
  B: "back",
  Z: "undo",
  S: "sure",
  P: "possible",
  X: "remove",
  D: "doubt",
  V: "view",
  R: "reverse",
  O: "order",
  F: "find",
  G: "go",
  L: "download",
  M: "model",
  A: "unskip",
  E: "edited",
  T: "theirs",
  W: "overwrite",
  Delete: "remove",
  Backspace: "remove",
  " ": "press",
  Escape: "letGo",
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "up",
  ArrowDown: "down",
  Home: "first",
  End: "last",
};
const REPEATING = new Set(["left", "right", "up", "down"]);

// A Latin letter counts as itself, wherever the layout puts it. In other scripts, the key's place counts.
function nameOf({ key, code }) {
  if (/^[a-z]$/i.test(key)) return key.toUpperCase();
  const place = /^Key([A-Z])$/.exec(code)?.[1];
  return place ?? key;
}

export function showKeys() {
  for (const [key, action] of Object.entries(KEYS)) {
    if (!button(action) || button(action).hasAttribute("aria-keyshortcuts")) continue;
    button(action).setAttribute("aria-keyshortcuts", key);
    button(action).append(" ", make("kbd", { textContent: key, ariaHidden: true }));
  }
}

export function listen(act, leaveField) {
  document.addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.ctrlKey || event.altKey || event.metaKey || event.isComposing) return;
    if (event.repeat && event.key === "Enter") return event.preventDefault(); // on a button too
    if (document.querySelector("dialog[open]")) return;
    if (target.matches("input, select")) return event.key === "Escape" ? leaveField() : undefined;
    if (target.matches("button") && ["Enter", " "].includes(event.key)) return;
    const action = KEYS[nameOf(event)];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.has(action)) act(action);
  });
}
