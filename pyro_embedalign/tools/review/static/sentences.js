// Both sentences as running text, each in its own direction, for reading a pair that is too long to draw at once.

import { $ } from "./dom.js";
import { bringIntoView, makeWords } from "./words.js";

export class Sentences {
  constructor(draft) {
    // Not isolated, or "New York" would read "York New" in an Arabic sentence.
    this.words = makeWords(draft, "span");
    this.words.forEach((words, side) => {
      const holder = $(`l${side + 1}`);
      holder.dir = draft.pair.directions[side];
      holder.replaceChildren(...words.flatMap((word) => [word, " "]));
      holder.scrollTop = 0;
    });
  }

  follow(hand) {
    bringIntoView(this.words, hand);
  }
}
