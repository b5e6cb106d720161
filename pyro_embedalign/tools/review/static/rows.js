// A pair as two rows of words with lines between them. A long pair scrolls sideways.

import { make } from "./dom.js";
import { endsOf } from "./draft.js";
import { layOut } from "./layout.js";
import { bringIntoView, makeWords } from "./words.js";

const MARGIN = 12;

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export class Rows {
  // Both rows run in `direction`: if each ran its own way, every line would cross every other.
  constructor(holder, draft, direction) {
    Object.assign(this, { draft, direction, words: makeWords(draft) });
    const [top, bottom] = this.words.map((words) => make("div", { className: "row" }, words));
    this.lines = shape("svg", { preserveAspectRatio: "none", "aria-hidden": true });
    const strip = make("div", { className: "strip" }, [top, make("div", { className: "lines" }, [this.lines]), bottom]);
    holder.dir = direction;
    holder.replaceChildren(strip);

    // By the links first shown, so that no word moves from under the mouse while they are edited.
    const widths = this.words.map((words) => words.map((word) => word.getBoundingClientRect().width));
    const { centres, width } = layOut(widths, Object.keys(draft.shown).map(endsOf), holder.clientWidth - 2 * MARGIN);
    this.centres = centres.map((row) => row.map((centre) => (direction === "rtl" ? width - centre : centre) + MARGIN));
    strip.style.setProperty("width", `${width + 2 * MARGIN}px`);
    this.lines.setAttribute("viewBox", `0 0 ${width + 2 * MARGIN} 100`);
    this.words.forEach((words, side) =>
      words.forEach((word, k) => word.style.setProperty("left", `${this.centres[side][k] - widths[side][k] / 2}px`)),
    );
  }

  update({ lit, picked }) {
    const { draft } = this;
    const inHand = new Set(lit);
    const lines = Object.entries(draft.links).map(([link, kind]) => {
      const line = this.#line(link, [kind, draft.isDoubtful(link) && "doubtful", inHand.has(link) && "lit"]);
      line.dataset.link = link;
      return line;
    });
    // What the model thought of, for the picked word, and the link that Space would make.
    const considered = picked ? new Set([...draft.probabilities.keys(), ...lit]) : [];
    const ghosts = [...considered].filter((link) => !draft.links[link] && endsOf(link)[picked.side] === picked.index);
    const all = document.createDocumentFragment();
    for (const link of ghosts) all.append(this.#line(link, ["ghost", inHand.has(link) && "lit"]));
    for (const line of lines) all.append(line);
    this.lines.replaceChildren(all);
  }

  follow(hand) {
    bringIntoView(this.words, hand);
  }

  // The word of the other row that stands nearest.
  opposite({ side, index }) {
    const distances = this.centres[1 - side].map((centre) => Math.abs(centre - this.centres[side][index]));
    return distances.indexOf(Math.min(...distances));
  }

  #line(link, classes) {
    const [from, to] = endsOf(link).map((index, side) => this.centres[side][index]);
    const d = `M ${from} 0 C ${from} 30 ${to} 70 ${to} 100`;
    const line = shape("g", { class: classes.filter(Boolean).join(" ") });
    line.style.setProperty("--p", this.draft.probability(link));
    line.append(shape("path", { d, class: "halo" }), shape("path", { d, class: "line" }));
    return line;
  }
}
