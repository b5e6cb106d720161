// The pair on the screen: the cursor, and what clicks and keys do to its links.

import { $, button, enable, write } from "./dom.js";
import { endsOf, linkOf } from "./draft.js";
import { fitsGrid, Grid } from "./grid.js";
import { memory, remember } from "./memory.js";
import { readOut } from "./readout.js";
import { Rows } from "./rows.js";
import { Sentences } from "./sentences.js";
import { markWords, wordClasses } from "./words.js";

const HOW = {
  rows: "Click a word, then its translation, to add or remove their link. Click a line to mark it.",
  grid: "Click a cell to add or remove a link.",
};

export class Board {
  draft = null;
  cursor = null; // a word: {side, index}
  picked = null; // the first word of a link in the making
  link = null; // the link last made or clicked; in the grid, the cursor's cell

  constructor(onEdit) {
    this.onEdit = onEdit;
  }

  show(draft) {
    Object.assign(this, { draft, cursor: { side: 0, index: 0 }, picked: null, link: null });
    $("board").hidden = $("under").hidden = button("view").hidden = button("reverse").hidden = !draft;
    for (const action of ["sure", "possible", "remove", "doubt", "view", "reverse"]) enable(action, false);
    if (!draft) return;
    this.sentences = new Sentences(draft);
    this.draw();
  }

  get isGrid() {
    return this.view instanceof Grid;
  }

  // What Sure, Possible and Remove act on.
  get lit() {
    const { cursor, picked, link } = this;
    if (picked && picked.side !== cursor.side) return [between(picked, cursor)];
    return link && !picked ? [link] : this.draft.at(cursor);
  }

  draw() {
    const { draft } = this;
    if (!draft) return;
    const name = fitsGrid(draft) ? memory.view : "rows";
    const { directions } = draft.pair;
    const reversible = name === "rows" && directions[0] !== directions[1];
    document.body.dataset.view = name;
    const direction = directions[reversible && memory.reversed ? 0 : 1];
    this.view = name === "grid" ? new Grid($("drawing"), draft) : new Rows($("drawing"), draft, direction);
    $("drawing").scrollTo(0, 0);
    button("reverse").hidden = !reversible;
    enable("reverse", reversible);
    enable("view", fitsGrid(draft));
    write("other-view", fitsGrid(draft) ? `Show the ${this.isGrid ? "rows" : "grid"}` : "Too long for the grid");
    write("how", HOW[name]);
    this.#update();
  }

  switchView() {
    memory.view = this.isGrid ? "rows" : "grid";
    remember();
    this.picked = null;
    this.draw();
  }

  reverse() {
    memory.reversed = !memory.reversed;
    remember();
    this.draw();
  }

  click(target) {
    const { side, index, link } = target.closest("[data-index], [data-link]")?.dataset ?? {};
    if (link) {
      this.#goTo(link);
      if (this.isGrid) this.#toggle(link);
    } else if (index) {
      this.#choose({ side: Number(side), index: Number(index) });
    } else if (target !== $("drawing")) {
      this.picked = null; // but not for the scroll bar, which is how a far partner is reached
    }
    // The drawing holds still under the mouse, but follows a click on the running text.
    this.#update(Boolean(index && target.closest(".sentence")));
  }

  // The space bar.
  press() {
    if (this.isGrid) {
      this.#goTo(this.link);
      this.#toggle(this.link);
    } else {
      this.#choose(this.cursor);
      if (this.picked) this.cursor = this.#across(this.picked);
    }
    this.#update();
  }

  // In steps rightward and downward on the screen.
  move(right, down) {
    this.step(this.view.direction === "rtl" ? -right : right, down);
  }

  step(onward, down = 0) {
    const within = (side, index) => Math.min(Math.max(index, 0), this.draft.sides[side].length - 1);
    const { side, index } = this.cursor;
    if (this.isGrid) {
      const [i, j] = endsOf(this.link);
      this.#goTo(linkOf(within(0, i + down), within(1, j + onward)));
    } else {
      const crosses = down === (side ? -1 : 1);
      this.cursor = crosses ? this.#across(this.cursor) : { side, index: within(side, index + onward) };
      this.link = null;
      // Going back to the picked word's row lets go of it.
      if (crosses && this.picked?.side === this.cursor.side) return this.letGo();
      if (this.picked?.side === this.cursor.side) this.picked = null;
    }
    this.#update();
  }

  letGo() {
    Object.assign(this, { cursor: this.picked ?? this.cursor, picked: null, link: this.isGrid ? this.link : null });
    this.#update();
  }

  // A kind of null removes the links.
  mark(kind) {
    const { lit } = this;
    this.#edit(lit, kind);
    if (lit.length === 1) this.#goTo(lit[0], (this.picked ?? this.cursor).side);
    this.picked = null;
    this.#update();
  }

  nextDoubt() {
    const order = (a, b) => a[0] - b[0] || a[1] - b[1];
    const { index } = this.cursor.side ? this.#across(this.cursor) : this.cursor;
    const [i, j] = this.link ? endsOf(this.link) : [index, -1];
    const doubts = this.#doubts().map(endsOf).sort(order);
    this.#goTo(linkOf(...(doubts.find((ends) => order(ends, [i, j]) > 0) ?? doubts[0])));
    this.#update();
  }

  undo() {
    this.#goTo(this.draft.undo());
    this.onEdit();
    this.#update();
  }

  #doubts() {
    return Object.keys(this.draft.links).filter((link) => this.draft.isDoubtful(link));
  }

  #choose(word) {
    const { picked } = this;
    if (picked && picked.side !== word.side) {
      // Back on the first word, from which the reviewer is working through the sentence.
      this.#goTo(between(picked, word), picked.side);
      this.#toggle(this.link);
    } else {
      Object.assign(this, { cursor: word, picked: picked?.index === word.index ? null : word, link: null });
    }
  }

  // A word's first partner, or failing that the word across from it.
  #across(word) {
    const side = 1 - word.side;
    const partners = this.draft.at(word).map((link) => endsOf(link)[side]);
    if (partners.length) return { side, index: Math.min(...partners) };
    const ratio = this.draft.sides[side].length / this.draft.sides[word.side].length;
    return { side, index: this.isGrid ? Math.floor(word.index * ratio) : this.view.opposite(word) };
  }

  #goTo(link, side = 0) {
    Object.assign(this, { link, picked: null, cursor: { side, index: endsOf(link)[side] } });
  }

  #toggle(link) {
    this.#edit([link], this.draft.links[link] ? null : "sure");
  }

  #edit(links, kind) {
    this.draft.set(links, kind);
    this.onEdit();
  }

  #update(follow = true) {
    if (this.isGrid) this.link ??= between(this.cursor, this.#across(this.cursor));
    const { draft, cursor, picked, link, lit } = this;
    const hand = { cursor, picked, link, lit };
    const classes = wordClasses(draft, hand);
    for (const { words } of [this.view, this.sentences]) markWords(words, classes);
    this.view.update(hand);
    if (follow) for (const part of [this.sentences, this.view]) part.follow(hand);
    readOut(draft, hand);
    enable("sure", lit.length > 0);
    enable("possible", lit.length > 0);
    enable("remove", lit.some((link) => draft.links[link]));
    enable("doubt", this.#doubts().length > 0);
  }
}

function between(one, other) {
  return one.side ? linkOf(other.index, one.index) : linkOf(one.index, other.index);
}
