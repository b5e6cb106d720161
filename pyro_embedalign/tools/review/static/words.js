// Words that can be clicked. They are marked alike in the running text, the rows and the grid's edges.

import { make } from "./dom.js";
import { endsOf } from "./draft.js";

export function makeWords(draft, tag = "bdi") {
  return draft.sides.map((tokens, side) =>
    tokens.map((token, index) => {
      const word = make(tag, { className: "word", textContent: token });
      Object.assign(word.dataset, { side, index });
      return word;
    }),
  );
}

// The classes of each side's words. `lit` are the links in hand.
export function wordClasses(draft, { cursor, picked, lit }) {
  const states = draft.sides.map((tokens) => tokens.map(() => new Set(["word", "alone"])));
  const atEnds = (link) => endsOf(link).map((index, side) => states[side][index]);
  for (const link of Object.keys(draft.links)) {
    for (const state of atEnds(link)) {
      state.delete("alone");
      if (draft.isDoubtful(link)) state.add("doubtful");
    }
  }
  for (const state of lit.flatMap(atEnds)) state.add("lit");
  states[cursor.side][cursor.index].add("cursor");
  if (picked) states[picked.side][picked.index].add("picked");
  return states.map((side) => side.map((state) => [...state].join(" ")));
}

export function markWords(words, classes) {
  words.forEach((row, side) =>
    row.forEach((word, index) => {
      if (word.className !== classes[side][index]) word.className = classes[side][index];
    }),
  );
}

// The cursor, with its partners if they fit.
export function bringIntoView(words, { cursor: { side, index }, lit }) {
  const partners = lit.map((link) => words[1 - side][endsOf(link)[1 - side]]);
  for (const word of [...partners, words[side][index]]) word.scrollIntoView({ block: "nearest", inline: "nearest" });
}
