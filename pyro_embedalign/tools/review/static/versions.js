// Both versions of a pair that another tab has changed, for choosing between them.

import { $, enable, isolated, make, write } from "./dom.js";
import { asSaved, endsOf, linksOf } from "./draft.js";

// `theirs` is the pair as it is on the server, or null if there is nothing to choose.
export function showVersions(draft, theirs) {
  $("versions").hidden = !theirs;
  enable("theirs", Boolean(theirs));
  enable("overwrite", Boolean(theirs));
  if (!theirs) return;
  const theirLinks = linksOf(theirs);
  write("their-name", theirs.saved === null ? "Theirs (no longer accepted)" : "Theirs (saved)");
  $("my-links").replaceChildren(...items(draft.sides, draft.links, theirLinks));
  $("their-links").replaceChildren(...items(draft.sides, theirLinks, draft.links));
}

// The links that differ come first, since a long pair's list scrolls.
function items(sides, links, other) {
  const differs = (link) => asSaved(links[link]) !== asSaved(other[link]);
  const order = (a, b) => differs(b) - differs(a) || a.localeCompare(b, "en", { numeric: true });
  const item = (link) => {
    const [first, second] = endsOf(link).map((index, side) => [
      isolated(sides[side][index]),
      make("sub", { textContent: index + 1 }), // a word may occur twice
    ]);
    const kind = asSaved(links[link]);
    const words = [...first, " – ", ...second, kind === "possible" ? " (possible)" : ""];
    const element = make("li", {}, differs(link) ? [make("mark", {}, words)] : words);
    Object.assign(element.dataset, { link, kind });
    return element;
  };
  const all = Object.keys(links).sort(order).map(item);
  return all.length ? all : [make("li", { textContent: "No links" })];
}
