// A pair as the grid that `embedalign show` draws: L1 down the side, and L2 along the top.

import { make } from "./dom.js";
import { endsOf, linkOf } from "./draft.js";
import { makeWords } from "./words.js";

const MOST_CELLS = 20000; // a larger table holds the browser up at every key

export const fitsGrid = (draft) => draft.sides[0].length * draft.sides[1].length <= MOST_CELLS;

export class Grid {
  constructor(holder, draft) {
    Object.assign(this, { draft, direction: draft.pair.directions[1], words: makeWords(draft), marked: [] });
    this.cells = draft.sides[0].map((_, i) => draft.sides[1].map((_, j) => this.#makeCell(linkOf(i, j))));
    const [sides, heads] = ["row", "col"].map((scope, k) => this.words[k].map((word) => make("th", { scope }, [word])));
    const rows = sides.map((side, i) => make("tr", {}, [side, ...this.cells[i]]));
    const corner = make("th");
    const head = make("thead", {}, [make("tr", {}, [corner, ...heads])]);
    holder.dir = this.direction;
    holder.replaceChildren(make("table", { className: "links", dir: this.direction }, [head, make("tbody", {}, rows)]));
    // The words stay at the edges while the cells scroll, and must not hide the cursor.
    holder.style.setProperty("--edge-height", `${corner.offsetHeight}px`);
    holder.style.setProperty("--edge-width", `${corner.offsetWidth}px`);
  }

  update({ link: current }) {
    const { draft } = this;
    for (const cell of this.marked) cell.className = "";
    this.marked = [...Object.keys(draft.links), current].map((link) => this.#cell(link));
    for (const [link, kind] of Object.entries(draft.links)) {
      this.#cell(link).className = `link ${kind}${draft.isDoubtful(link) ? " doubtful" : ""}`;
    }
    this.#cell(current).classList.add("cursor");
  }

  follow({ link }) {
    this.#cell(link).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #cell(link) {
    const [i, j] = endsOf(link);
    return this.cells[i][j];
  }

  #makeCell(link) {
    const cell = make("td");
    cell.dataset.link = link;
    if (this.draft.probability(link)) cell.style.setProperty("--p", this.draft.probability(link));
    return cell;
  }
}
